// YamlDotNet writes the settings of 60 services, and reads them back as objects.
using YamlDotNet.Serialization;

sealed class Service
{
    public string Name { get; set; }
    public int Replicas { get; set; }
    public bool IsPublic { get; set; }
    public List<Port> Ports { get; set; }
    public Dictionary<string, string> Labels { get; set; }
}

sealed class Port
{
    public string Protocol { get; set; }
    public int Number { get; set; }
}

static class Program
{
    static readonly Lcg random = new(53);

    static Service MakeService(int number) => new()
    {
        Name = random.Word() + number,
        Replicas = random.Next(1, 20),
        IsPublic = random.Next(3) == 0,
        Ports = [.. random.Ints(random.Next(1, 5), 65_536).Select(port => new Port { Protocol = random.Word(), Number = port })],
        Labels = random.Words(random.Next(2, 7)).Distinct().ToDictionary(key => key, _ => $"{random.Word()}: {random.Word()}"),
    };

    static int Main()
    {
        List<Service> services = [.. Enumerable.Range(0, 60).Select(MakeService)];
        ISerializer serializer = new SerializerBuilder().Build();
        IDeserializer deserializer = new DeserializerBuilder().Build();
        return Harness.Measure(() =>
        {
            string text = serializer.Serialize(services);
            long checksum = text.Length;
            foreach (Service service in deserializer.Deserialize<List<Service>>(text))
                checksum = checksum * 31 + service.Replicas + service.Labels.Count + service.Ports.Sum(port => port.Number);
            return checksum;
        });
    }
}
