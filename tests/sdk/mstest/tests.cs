// One test passes and the other fails, so that both outcomes are seen to arrive.
using Microsoft.VisualStudio.TestTools.UnitTesting;

[TestClass]
public class Tests
{
    [TestMethod]
    public void Passes() => Assert.AreEqual(6, Enumerable.Range(1, 3).Sum());

    [TestMethod]
    public void Fails() => throw new InvalidOperationException("on purpose");
}
