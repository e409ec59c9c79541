using NUnit.Framework;
using NUnit.Framework.Api;
using NUnit.Framework.Interfaces;
using NUnit.Framework.Internal;

static class NUnitJob
{
    public static void Run()
    {
        var runner = new NUnitTestAssemblyRunner(new DefaultTestAssemblyBuilder());
        runner.Load(typeof(NUnitJob).Assembly, new Dictionary<string, object>());
        ITestResult result = runner.Run(TestListener.NULL, TestFilter.Empty);
        Show(result);
        if (result.PassCount == 0 || result.FailCount == 0) throw new InvalidOperationException("some tests must pass, and some fail");
    }

    // A trace also has the framework's frames, of which dotnet's precompiled code inlines some away.
    static void Show(ITestResult result)
    {
        if (!result.HasChildren)
        {
            Console.WriteLine($"{result.FullName}: {result.ResultState} {result.Message} {result.Output}");
            Console.WriteLine(result.StackTrace?.Split('\n').FirstOrDefault(line => line.Contains("nunit.cs")));
        }
        foreach (ITestResult child in result.Children.OrderBy(child => child.FullName, StringComparer.Ordinal)) Show(child);
    }
}

[TestFixture(typeof(int)), TestFixture(typeof(string)), Parallelizable(ParallelScope.Fixtures)]
public class ListTests<T>
{
    List<T> list;

    [SetUp] public void Fill() => list = [default];
    [TearDown] public void Report() => TestContext.Out.Write($"{list.Count} left");
    [Test] public void Clears() => Assert.That(() => { list.Clear(); return list; }, Is.Empty);
    [Test] public void ChecksItsIndex() => Assert.That(() => list[1], Throws.TypeOf<ArgumentOutOfRangeException>());
}

public class OutcomeTests
{
    record Point(int X, double Y);

    static IEnumerable<object[]> Pairs => [[1, 1L], ["a", "a"], [new[] { 1, 2 }, new List<int> { 1, 3 }]];

    [TestCase(6, 3, ExpectedResult = 2), TestCase(1, 0, ExpectedResult = 0)]
    public int Divides(int left, int right) => left / right;

    [TestCaseSource(nameof(Pairs))]
    public void AreEqual<TLeft, TRight>(TLeft left, TRight right) => Assert.That(left, Is.EqualTo(right));

    [Test]
    public void Combines([Values] bool flag, [NUnit.Framework.Range(1, 2)] int number) => Assume.That(flag || number == 1);

    [Test]
    public async Task FailsAfterAwaiting()
    {
        await Task.Yield();
        Assert.That(new Point(1, 2.5), Is.EqualTo(new Point(1, 2)).UsingPropertiesComparer());
    }

    [Test]
    public void FailsTwice()
    {
        using (Assert.EnterMultipleScope())
        {
            Assert.That("hunch", Does.Match("^p"));
            Assert.That(new Point(1, 2), Has.Property("X").GreaterThan(1));
        }
    }

    [Test, RequiresThread, Repeat(3)] public void HasItsOwnThread() => Assert.That(Thread.CurrentThread.IsThreadPoolThread, Is.False);
    [Test, Ignore("not today")] public void IsIgnored() => Assert.Fail();
}
