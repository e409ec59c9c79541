// System.Text.Json writes a shop's orders, reads them back into objects, and queries them as a document.
using System.Text.Json;
using System.Text.Json.Serialization;

enum Status { Placed, Paid, Shipped, Returned }

record Customer(string Name, string City, bool IsMember);

record Line(string Product, int Quantity, decimal Price, double Weight);

class Order
{
    public long Id { get; set; }
    public DateTime Placed { get; set; }
    public Status Status { get; set; }
    public Customer Customer { get; set; }
    public List<Line> Lines { get; set; }
    public Dictionary<string, string> Notes { get; set; }
}

static class Program
{
    static readonly JsonSerializerOptions options = new(JsonSerializerDefaults.Web) { Converters = { new JsonStringEnumConverter() } };

    static Order NewOrder(Lcg random) => new()
    {
        Id = random.Next(1 << 30),
        Placed = DateTime.UnixEpoch.AddSeconds(random.Next(1 << 30)),
        Status = (Status)random.Next(4),
        Customer = new(string.Join(' ', random.Words(2)), random.Next(10) == 0 ? "Malmö" : random.Word(), random.Next(2) == 0),
        Lines = [.. random.Words(random.Next(1, 7)).Select(name => new Line(name, random.Next(1, 9), random.Next(100_000) / 100m, random.NextDouble(0, 20)))],
        Notes = random.Next(3) == 0 ? new() { ["delivery"] = $"\"{string.Join(' ', random.Words(12))}\"\n" } : null,
    };

    static long Run(Order[] orders)
    {
        byte[] json = JsonSerializer.SerializeToUtf8Bytes(orders, options);
        long checksum = json.Length;
        foreach (Order order in JsonSerializer.Deserialize<Order[]>(json, options))
        {
            checksum = checksum * 31 + order.Id + order.Placed.Ticks + (int)order.Status + order.Customer.City.Length;
            foreach (Line line in order.Lines)
                checksum = checksum * 31 + (long)line.Price + BitConverter.DoubleToInt64Bits(line.Weight);
        }

        using var document = JsonDocument.Parse(json);
        foreach (JsonElement order in document.RootElement.EnumerateArray())
        {
            foreach (JsonElement line in order.GetProperty("lines").EnumerateArray())
                checksum = checksum * 31 + line.GetProperty("quantity").GetInt32();
        }
        return checksum;
    }

    static int Main()
    {
        var random = new Lcg(47);
        Order[] orders = [.. Enumerable.Range(0, 1_000).Select(_ => NewOrder(random))];
        return Harness.Measure(() => Run(orders));
    }
}
