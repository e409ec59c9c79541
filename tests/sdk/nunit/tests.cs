// One test passes and the other fails, so that both outcomes are seen to arrive.
using NUnit.Framework;

public class Tests
{
    [Test]
    public void Passes() => Assert.That(Enumerable.Range(1, 3).Sum(), Is.EqualTo(6));

    [Test]
    public void Fails() => throw new InvalidOperationException("on purpose");
}
