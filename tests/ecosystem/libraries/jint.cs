using Jint;
using Jint.Runtime;

static class JintJob
{
    public class Account(string owner)
    {
        public string Owner => owner;
        public List<double> Entries { get; } = [];
        public double Total(Func<double, bool> counts) => Entries.Where(counts).Sum();
        public void Close() => throw new InvalidOperationException("still in use");
    }

    const string Script = """
        class Matrix {
          #rows;
          constructor(rows) { this.#rows = rows; }
          times(other) {
            return new Matrix(this.#rows.map(row => row.map((_, j) => row.reduce((sum, x, k) => sum + x * other.#rows[k][j], 0n))));
          }
          get corner() { return this.#rows[0][1]; }
        }
        const step = new Matrix([[1n, 1n], [1n, 0n]]);
        let power = step;
        for (let i = 1; i < 300; i++) power = power.times(step);
        print(power.corner.toString());

        function* primes(limit) {
          const crossed = new Uint8Array(limit);
          for (let n = 2; n < limit; n++) {
            if (crossed[n]) continue;
            for (let multiple = n * n; multiple < limit; multiple += n) crossed[multiple] = 1;
            yield n;
          }
        }
        const byLastDigit = new Map();
        for (const prime of primes(60000)) byLastDigit.set(prime % 10, (byLastDigit.get(prime % 10) ?? 0) + 1);
        print(JSON.stringify([...byLastDigit].sort(([a], [b]) => a - b)));

        const fibonacci = n => n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
        print(`${fibonacci(22)} ${Math.sqrt(2).toFixed(10)} ${(0.1 + 0.2)} ${new Date(Date.UTC(2024, 1, 29)).toISOString()}`);
        print("2024-02-29, 1999-12-31".replace(/(?<year>\d{4})-(\d\d)-(\d\d)/g, "$3.$2.$<year>"));
        print(new Proxy({}, { get: (_, name) => name.toUpperCase() }).anything);
        (async () => print((await Promise.all([1, Promise.resolve(2)])).join()))();

        for (const amount of [12.5, -3, 40]) account.Entries.Add(amount);
        print(`${account.Owner} has ${account.Total(amount => amount > 0)}`);
        try { account.Close(); } catch (error) { print(error.message); }
        """;

    public static void Run()
    {
        var engine = new Engine(options => options.CatchClrExceptions().LimitRecursion(100));
        engine.SetValue("print", (Action<string>)Console.WriteLine).SetValue("account", new Account("Zoë"));
        engine.Execute(Script);
        Console.WriteLine(engine.Invoke(engine.Evaluate("fibonacci"), 15));
        foreach (string wrong in new[] { "null.x", "let let = ;", "(function f() { f(); })()" })
        {
            try { engine.Execute(wrong); }
            catch (JintException exception) { Console.WriteLine($"{exception.GetType().Name}: {exception.Message}"); }
        }
    }
}
