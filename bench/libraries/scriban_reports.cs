// Scriban parses a template, and renders the invoices of 60 customers with it.
using Scriban;

sealed record Line(string Product, int Quantity, int Price);

sealed record Customer(string Name, bool IsMember, Line[] Lines);

static class Program
{
    const string Invoices = """
        {{ func money(cents); ret (cents // 100) + "." + (cents % 100 | math.format "D2"); end }}
        {{ for customer in customers }}
        <h2>{{ customer.name | string.capitalize | html.escape }}{{ if customer.is_member }} (member){{ end }}</h2>
        {{ total = 0 }}
        {{ for line in customer.lines }}
          {{ total += line.quantity * line.price }}
          <li class="{{ for.even ? "even" : "odd" }}">{{ line.product | string.truncate 8 }}: {{ money line.price }}</li>
        {{ end }}
        <p>{{ customer.lines | array.map "product" | array.join ", " }} come to {{ money total }}</p>
        {{ end }}
        """;

    static readonly Lcg random = new(59);

    static Customer MakeCustomer() => new(random.Word(), random.Next(3) == 0,
        [.. random.Words(random.Next(2, 8)).Select(product => new Line(product, random.Next(1, 9), random.Next(20_000)))]);

    static int Main()
    {
        var model = new { Customers = Enumerable.Range(0, 60).Select(_ => MakeCustomer()).ToArray() };
        return Harness.Measure(() => Template.Parse(Invoices).Render(model).Aggregate(0L, (sum, next) => sum * 31 + next));
    }
}
