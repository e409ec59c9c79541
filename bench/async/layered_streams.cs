// Length-prefixed messages, read through streams that count, unmask and buffer what a connection delivers. Most reads
// are served from the buffer, and one read of the connection in eight has to wait.
using System;
using System.Buffers.Binary;
using System.IO;
using System.Threading;
using System.Threading.Tasks;

abstract class ReadOnlyStream : Stream
{
    public override bool CanRead => true;
    public override bool CanSeek => false;
    public override bool CanWrite => false;
    public override long Length => throw new NotSupportedException();
    public override long Position { get => throw new NotSupportedException(); set => throw new NotSupportedException(); }
    public override void Flush() { }
    public override int Read(byte[] buffer, int offset, int count) => throw new NotSupportedException();
    public override long Seek(long offset, SeekOrigin origin) => throw new NotSupportedException();
    public override void SetLength(long value) => throw new NotSupportedException();
    public override void Write(byte[] buffer, int offset, int count) => throw new NotSupportedException();
}

sealed class Connection(byte[] data) : ReadOnlyStream
{
    int position, reads;

    public override async ValueTask<int> ReadAsync(Memory<byte> buffer, CancellationToken token = default)
    {
        if (++reads % 8 == 0)
            await Task.Yield();
        int count = Math.Min(buffer.Length, data.Length - position);
        data.AsMemory(position, count).CopyTo(buffer);
        position += count;
        return count;
    }
}

sealed class Buffering(Stream inner) : ReadOnlyStream
{
    readonly byte[] bytes = new byte[4096];
    int start, end;

    public override async ValueTask<int> ReadAsync(Memory<byte> buffer, CancellationToken token = default)
    {
        token.ThrowIfCancellationRequested();
        if (start == end)
            (start, end) = (0, await inner.ReadAsync(bytes, token).ConfigureAwait(false));
        int count = Math.Min(buffer.Length, end - start);
        bytes.AsSpan(start, count).CopyTo(buffer.Span);
        start += count;
        return count;
    }
}

sealed class Unmasking(Stream inner, byte mask) : ReadOnlyStream
{
    public override async ValueTask<int> ReadAsync(Memory<byte> buffer, CancellationToken token = default)
    {
        int count = await inner.ReadAsync(buffer, token).ConfigureAwait(false);
        foreach (ref byte each in buffer.Span[..count])
            each ^= mask;
        return count;
    }
}

sealed class Counting(Stream inner) : ReadOnlyStream
{
    public long Total { get; private set; }

    public override async ValueTask<int> ReadAsync(Memory<byte> buffer, CancellationToken token = default)
    {
        int count = await inner.ReadAsync(buffer, token).ConfigureAwait(false);
        Total += count;
        return count;
    }
}

sealed class MessageReader(Stream stream)
{
    readonly byte[] header = new byte[2], payload = new byte[256];

    public async ValueTask<ReadOnlyMemory<byte>> ReadAsync(CancellationToken token)
    {
        await stream.ReadExactlyAsync(header, token).ConfigureAwait(false);
        Memory<byte> message = payload.AsMemory(0, BinaryPrimitives.ReadUInt16LittleEndian(header));
        await stream.ReadExactlyAsync(message, token).ConfigureAwait(false);
        return message;
    }
}

static class Program
{
    const int Messages = 50_000;
    const byte Mask = 0x5A;

    static byte[] wire;

    static void SetUp()
    {
        var random = new Lcg(72);
        var stream = new MemoryStream();
        for (int i = 0; i < Messages; i++)
        {
            int length = random.Next(4, 40);
            stream.Write([(byte)(length ^ Mask), Mask]);
            for (int j = 0; j < length; j++)
                stream.WriteByte((byte)random.Next(256));
        }
        wire = stream.ToArray();
    }

    static async Task<long> ReadAllAsync(CancellationToken token)
    {
        await using var stream = new Counting(new Unmasking(new Buffering(new Connection(wire)), Mask));
        var reader = new MessageReader(stream);
        long checksum = 0;
        for (int i = 0; i < Messages; i++)
        {
            ReadOnlyMemory<byte> message = await reader.ReadAsync(token);
            checksum = checksum * 31 + BinaryPrimitives.ReadInt32LittleEndian(message.Span);
        }
        return checksum + stream.Total;
    }

    static long Run() => ReadAllAsync(CancellationToken.None).GetAwaiter().GetResult();

    static int Main()
    {
        SetUp();
        return Harness.Measure(Run);
    }
}
