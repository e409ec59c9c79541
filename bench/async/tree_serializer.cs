// An async serializer, as for XML or a template: each node writes itself and its children to a buffered writer, which
// waits for its sink after every 16 KB.
using System;
using System.Threading.Tasks;

abstract class Writer
{
    public abstract Task WriteAsync(string text);

    public async Task WriteTagAsync(string opening, string name)
    {
        await WriteAsync(opening).ConfigureAwait(false);
        await WriteAsync(name).ConfigureAwait(false);
        await WriteAsync(">").ConfigureAwait(false);
    }
}

sealed class BufferedWriter : Writer
{
    readonly char[] buffer = new char[16 * 1024];
    int length;

    public long Checksum { get; private set; }

    public override async Task WriteAsync(string text)
    {
        if (length + text.Length > buffer.Length)
            await FlushAsync().ConfigureAwait(false);
        text.CopyTo(buffer.AsSpan(length));
        length += text.Length;
    }

    public async Task FlushAsync()
    {
        await Task.Yield();
        Checksum = Checksum * 31 + length + buffer[length / 2];
        length = 0;
    }
}

abstract class Node
{
    public abstract Task WriteToAsync(Writer writer);
}

sealed class Text(string text) : Node
{
    public override Task WriteToAsync(Writer writer) => writer.WriteAsync(text);
}

sealed class Comment(string text) : Node
{
    public override async Task WriteToAsync(Writer writer)
    {
        await writer.WriteAsync("<!--").ConfigureAwait(false);
        await writer.WriteAsync(text).ConfigureAwait(false);
        await writer.WriteAsync("-->").ConfigureAwait(false);
    }
}

sealed class Element(string name, Node[] children) : Node
{
    public override async Task WriteToAsync(Writer writer)
    {
        await writer.WriteTagAsync("<", name).ConfigureAwait(false);
        foreach (Node child in children)
            await child.WriteToAsync(writer).ConfigureAwait(false);
        await writer.WriteTagAsync("</", name).ConfigureAwait(false);
    }
}

static class Program
{
    const int Rounds = 20;

    static Node document;

    static Node Grow(Lcg random, int depth)
    {
        if (depth == 0 || depth < 4 && random.Next(4) == 0)
            return random.Next(10) == 0 ? new Comment(random.Word()) : new Text(random.Word());
        var children = new Node[random.Next(2, 7)];
        for (int i = 0; i < children.Length; i++)
            children[i] = Grow(random, depth - 1);
        return new Element(random.Word(), children);
    }

    static void SetUp() => document = Grow(new Lcg(77), 6);

    static async Task<long> RunAsync()
    {
        var writer = new BufferedWriter();
        for (int round = 0; round < Rounds; round++)
            await document.WriteToAsync(writer);
        await writer.FlushAsync();
        return writer.Checksum;
    }

    static long Run() => RunAsync().GetAwaiter().GetResult();

    static int Main()
    {
        SetUp();
        return Harness.Measure(Run);
    }
}
