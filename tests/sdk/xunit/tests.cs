// One test passes and the other fails, so that both outcomes are seen to arrive.
using Xunit;

public class Tests
{
    [Fact]
    public void Passes() => Assert.Equal(6, Enumerable.Range(1, 3).Sum());

    [Fact]
    public void Fails() => throw new InvalidOperationException("on purpose");
}
