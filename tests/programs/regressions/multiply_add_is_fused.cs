// MultiplyAddEstimate rounds once, and so does the vector arithmetic that is built on it.
using System;
using System.Numerics;

static class Program
{
    static void Main()
    {
        var point = new Vector3(1.1f, 2.2f, 3.3f);
        Console.WriteLine(double.MultiplyAddEstimate(0.1, 10, -1));
        Console.WriteLine(float.MultiplyAddEstimate(0.1f, 10, -1));
        Console.WriteLine(Vector3.Lerp(point, Vector3.One, 0.3f));
        Console.WriteLine(Vector2.Reflect(new(1.3f, 2), new(0.6f, 0.8f)));
    }
}
