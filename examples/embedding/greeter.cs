// What hello_host.c calls.
public static class Greeter
{
    public static string Greet(string name, int excitement) => $"Hello, {name}{new string('!', excitement)}";
}
