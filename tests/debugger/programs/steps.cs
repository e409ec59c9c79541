using System.Diagnostics;

static class Steps
{
    static int Stored { get; set; }

    static int Add(int left, int right)
    {
        return left + right; // :add
    }

    [DebuggerStepThrough]
    static int Hidden(int value) => value;

    static int Recurse(int depth)
    {
        if (depth == 0) return 0; // :recurse
        Stored += Recurse(depth - 1); // :deeper
        return depth; // :unwound
    }

    public static void Calls()
    {
        Stored = Add(Hidden(1), Stored); // :first
        // :comment
        Console.WriteLine(Add(Stored, 2)); // :second
        Stored = Recurse( // :third
            3); // :continued
    }

    public static void Lambdas(int factor)
    {
        int total = 0;
        List<int> items = [1, 2, 3];
        Action<int> action = item =>
        {
            total += factor * item; // :lambda
        };
        items.ForEach(action); // :each
        Console.WriteLine(Local(5)); // :local call

        int Local(int extra)
        {
            return total + extra; // :local
        }
    }

    static IEnumerable<int> Squares(int start)
    {
        int square = start * start; // :square
        yield return square; // :yield
        yield return square + start;
    }

    public static void Iterators()
    {
        foreach (int value in Squares(3)) // :foreach
        {
            Console.WriteLine(value + value); // :body
        }
    }

    static async Task<int> Slow(int number)
    {
        string unused = "kept";
        await Task.Delay(100 * number); // :delay
        return 10 * number; // :delayed
    }

    public static async Task Awaits(int id)
    {
        await Task.Delay(100 * id); // :await
        int result = await Slow(id); // :awaited
        Console.WriteLine(id + result * result); // :done
    }
}
