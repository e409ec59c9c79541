// Fills the heap with small objects, twice, letting go of them in between.
using System;

class Link(Link next)
{
    public readonly Link Next = next;
    public readonly byte[] Load = new byte[200];
}

static class Program
{
    static Link kept;

    static void Main()
    {
        for (int round = 0; round < 2; round++)
        {
            try
            {
                while (true) kept = new Link(kept);
            }
            catch (OutOfMemoryException)
            {
                kept = null;
                Console.WriteLine("full");
            }
        }
    }
}
