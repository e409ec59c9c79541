static class Program
{
    static void Main() => System.Console.Write(System.Environment.ProcessId);
}
