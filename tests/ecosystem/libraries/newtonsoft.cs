using System.Collections.Immutable;
using Newtonsoft.Json;
using Newtonsoft.Json.Converters;
using Newtonsoft.Json.Linq;
using Newtonsoft.Json.Serialization;

static class NewtonsoftJob
{
    public enum Status { Open, Paid, Shipped }

    public record struct Line(string Product, int Quantity, decimal Price);

    public abstract record Payment;
    public record Card(string Digits, DateTime Expires) : Payment;
    public record Voucher(Guid Code, double? Share) : Payment;

    public class Order
    {
        [JsonProperty("number", Required = Required.Always)]
        public long Id { get; init; }
        [JsonConverter(typeof(StringEnumConverter))]
        public Status Status;
        public ImmutableArray<Line> Lines { get; set; }
        public Payment Payment { get; set; }
        public Dictionary<string, TimeSpan> Delays { get; } = [];
        public Order Previous { get; set; }
    }

    static Order MakeOrder(int id) => new()
    {
        Id = id,
        Status = (Status)(id % 3),
        Lines = [.. Enumerable.Range(1, id % 4 + 1).Select(n => new Line($"thé \"{n}\"", n, id * 1.25m))],
        Payment = id % 2 == 0 ? new Card($"{id:0000}", new DateTime(2030, 1, 1).AddDays(id))
                              : new Voucher(new Guid(id, 1, 2, new byte[8]), id % 3 == 0 ? null : 1.0 / id),
        Delays = { ["Packing"] = TimeSpan.FromMinutes(id) },
    };

    public static void Run()
    {
        var settings = new JsonSerializerSettings
        {
            ContractResolver = new CamelCasePropertyNamesContractResolver(),
            PreserveReferencesHandling = PreserveReferencesHandling.Objects,
            TypeNameHandling = TypeNameHandling.Auto,
        };
        var orders = Enumerable.Range(1, 3000).Select(MakeOrder).ToList();
        orders[1].Previous = orders[0];
        Console.WriteLine(JsonConvert.SerializeObject(orders.Take(2), Formatting.Indented, settings));

        string json = JsonConvert.SerializeObject(orders, settings);
        var copy = JsonConvert.DeserializeObject<List<Order>>(json, settings);
        Console.WriteLine(Program.Digest(json));
        Console.WriteLine(Program.Digest(JsonConvert.SerializeObject(copy, settings)));
        Console.WriteLine($"shared: {ReferenceEquals(copy[1].Previous, copy[0])}");

        var tree = JArray.Parse(json);
        Console.WriteLine(tree.SelectTokens("$[?(@.status == 'Paid')].lines[*].price").Sum(price => (decimal)price));
        dynamic tenth = tree[9];
        Console.WriteLine($"{tenth.number + 1} {tenth.payment.digits}");
        Console.WriteLine(JsonConvert.DeserializeXNode("""{"a": {"@id": 1, "b": [2, 3]}}"""));

        foreach (string wrong in new[] { "{}", """{"number": [}""", """{"number": 1, "Status": "Lost"}""" })
        {
            try { JsonConvert.DeserializeObject<Order>(wrong); }
            catch (JsonException exception) { Console.WriteLine(exception.Message); }
        }
    }
}
