using System.Text;
using System.Text.Json;
using System.Text.Json.Nodes;
using System.Text.Json.Serialization;
using System.Xml;
using System.Xml.Linq;
using System.Xml.Serialization;
using System.Xml.XPath;

public class Report
{
    [JsonPropertyName("title"), XmlAttribute] public string Title { get; set; } = "A \"report\" <é>";
    public bool IsFinal { get; set; }
    public long Size { get; set; } = 1L << 40;
    public double Ratio { get; set; } = 0.25;
    public int? Limit { get; set; } = 3;
    public Guid Id { get; set; }
    public DateTimeOffset When { get; set; }
    public List<string> Lines { get; set; } = [.. Words(100)];
    public int[] Counts { get; set; } = [1, 2];
    [XmlIgnore] public Dictionary<string, string> Labels { get; set; } = new() { ["a"] = "b" };
    [XmlIgnore] public Dictionary<string, object> Extras { get; set; } = new() { ["a"] = 1, ["b"] = "c" };
}

[JsonSerializable(typeof(Report)), JsonSerializable(typeof(List<Item>))]
partial class Generated : JsonSerializerContext;

static class Documents
{
    public static async Task UseJson()
    {
        var web = new JsonSerializerOptions(JsonSerializerDefaults.Web) { WriteIndented = true, Converters = { new JsonStringEnumConverter() }, DefaultIgnoreCondition = JsonIgnoreCondition.WhenWritingNull, ReadCommentHandling = JsonCommentHandling.Skip };
        foreach (JsonSerializerOptions options in (JsonSerializerOptions[])[null, web, Generated.Default.Options])
        {
            Use(JsonSerializer.Deserialize<List<Item>>(JsonSerializer.Serialize(Items(), options), options), JsonSerializer.Deserialize<Report>(JsonSerializer.SerializeToUtf8Bytes(new Report(), options), options));
            using var stream = new MemoryStream();
            await JsonSerializer.SerializeAsync(stream, new Report(), options);
            stream.Position = 0;
            Use(await JsonSerializer.DeserializeAsync<Report>(stream, options));
        }
        using JsonDocument document = JsonDocument.Parse(JsonSerializer.Serialize(new { items = Items(), ok = true }, web));
        var output = new MemoryStream();
        using (var writer = new Utf8JsonWriter(output, new() { Indented = true }))
        {
            writer.WriteStartArray();
            foreach (JsonElement item in document.RootElement.GetProperty("items").EnumerateArray())
            {
                writer.WriteStartObject();
                writer.WriteString("text", item.TryGetProperty("name", out JsonElement name) ? name.GetString() : item.GetRawText());
                writer.WriteNumber("number", item.GetProperty("id").GetInt32());
                writer.WriteBoolean("flag", item.ValueKind == JsonValueKind.Object);
                foreach (JsonProperty property in item.EnumerateObject()) if (property.Name != "") property.WriteTo(writer);
                writer.WriteEndObject();
            }
            writer.WriteEndArray();
        }
        for (var reader = new Utf8JsonReader(output.ToArray()); reader.Read();)
            if (reader.TokenType == JsonTokenType.PropertyName && !reader.ValueTextEquals("id"u8)) Use(reader.GetString());
        JsonNode tree = JsonNode.Parse(output.ToArray());
        tree[0]["more"] = new JsonObject { ["list"] = new JsonArray(1, "two", true) };
        Use((string)tree[1]["name"], tree[1]["id"].GetValue<int>(), tree.ToJsonString(), JsonSerializer.Deserialize<Dictionary<string, JsonElement>>("""{"a": [1]}""")["a"].ToString());
        try { JsonSerializer.Deserialize<Report>("{ bad"); } catch (JsonException exception) { Use(exception.Message); }
    }

    public static void UseXml()
    {
        XNamespace space = "urn:training";
        new XDocument(new XComment("made"), new XElement("items", new XAttribute(XNamespace.Xmlns + "t", space), Items().Select(item =>
            new XElement("item", new XAttribute("id", item.Id), new XAttribute("when", $"'{item.Level}' != '' & more"), new XElement(space + "name", item.Name), new XElement("price", item.Price), new XElement("note", new XCData("<>")))))).Save("items.xml");
        XDocument linq = XDocument.Load("items.xml", LoadOptions.SetLineInfo);
        foreach (XElement item in linq.Root.Elements("item")) item.SetAttributeValue("seen", (int)item.Attribute("id") + item.Element(space + "name").Value + item.Attributes().Count() + item.Name.LocalName);
        linq.Descendants("note").Where(note => note.Parent.HasAttributes).Remove();
        Use(XElement.Parse(linq.ToString()).XPathSelectElements("item[@id='3']").ToList());

        var document = new XmlDocument { PreserveWhitespace = true };
        document.Load("items.xml");
        foreach (XmlNode node in document.DocumentElement.ChildNodes)
        {
            if (node is not XmlElement element) continue;
            foreach (XmlAttribute attribute in element.Attributes) Use(attribute.Name, attribute.Value);
            element.SetAttribute("text", element.GetAttribute("id") + element.InnerText + element["price"].InnerXml + element.HasAttribute("x"));
            element.AppendChild(document.CreateElement("extra")).AppendChild(document.CreateTextNode("text"));
        }
        Use(document.SelectNodes("//item[price > 3]/@id").Count, document.SelectSingleNode("/items/item").CloneNode(true).OuterXml, document.GetElementsByTagName("price").Count, new XPathDocument("items.xml").CreateNavigator().Evaluate("count(//item)"));
        document.LoadXml(document.OuterXml);
        document.Save("copy.xml");

        using (XmlReader reader = XmlReader.Create(new StreamReader("copy.xml"), new XmlReaderSettings { IgnoreComments = true, IgnoreWhitespace = true, DtdProcessing = DtdProcessing.Ignore }))
        using (XmlWriter writer = XmlWriter.Create(new StringBuilder(), new XmlWriterSettings { Indent = true }))
        {
            writer.WriteStartElement("names");
            while (reader.Read())
            {
                if (reader.IsStartElement("item")) writer.WriteElementString(XmlConvert.VerifyName(reader.LocalName), reader.GetAttribute("id") + ((IXmlLineInfo)reader).LineNumber);
                while (reader.MoveToNextAttribute()) Use(reader.Name, reader.Value, reader.NamespaceURI);
            }
        }
        var (serializer, text) = (new XmlSerializer(typeof(Report)), new StringWriter());
        serializer.Serialize(text, new Report());
        Use(serializer.Deserialize(new StringReader(text.ToString())));
    }
}
