// Tests of each kind, for xunit to find and run. Those in Failures fail on purpose, to compare their messages.
using Xunit;

public class Counter : IAsyncLifetime
{
    public int Value;

    public async ValueTask InitializeAsync()
    {
        await Task.Yield();
        Value = 41;
    }

    public ValueTask DisposeAsync() => default;
}

public class Successes(Counter counter, ITestOutputHelper output) : IClassFixture<Counter>
{
    public static TheoryData<decimal, DayOfWeek, string[]> Rows => new() { { 1.5m, DayOfWeek.Monday, ["a"] }, { 2m, DayOfWeek.Tuesday, ["a", "b"] } };

    [Fact]
    public void SeesItsFixture()
    {
        output.WriteLine($"the fixture holds {counter.Value}");
        Assert.Equal(41, counter.Value);
    }

    [Theory, InlineData("one", 3), InlineData("", 0), InlineData("🙂", 2)]
    public void MeasuresText(string text, int length) => Assert.Equal(length, text.Length);

    [Theory, MemberData(nameof(Rows))]
    public void TakesRows(decimal limit, DayOfWeek day, string[] names) => Assert.InRange(names.Length, (int)day, Math.Ceiling(limit));

    [Theory, InlineData(1), InlineData("text"), InlineData(2.5)]
    public void InfersItsTypeArgument<T>(T value) => Assert.IsType<T>(value);

    [Fact]
    public async Task Awaits() =>
        await Assert.ThrowsAsync<TimeoutException>(() => new TaskCompletionSource().Task.WaitAsync(TimeSpan.FromMilliseconds(5), TestContext.Current.CancellationToken));

    [Fact]
    public void ComparesMembers() => Assert.Equivalent(new { X = 1, Y = new[] { 2 } }, new { Y = new List<int> { 2 }, X = 1 });

    [Fact(Skip = "it shows how a skipped test is reported")]
    public void IsSkipped() => Assert.Fail();
}

public class Failures
{
    record Point(int X, int Y);

    [Fact]
    public void CollectionsDiffer() => Assert.Equal([new Point(1, 2), new Point(3, 4)], new List<Point> { new(1, 2), new(3, 5) });

    [Fact]
    public void ThrowsAnotherException() => Assert.Throws<FormatException>(() => Array.Empty<int>()[0]);

    [Fact]
    public async Task ThrowsLater()
    {
        await Task.Yield();
        _ = (string)(object)1;
    }
}
