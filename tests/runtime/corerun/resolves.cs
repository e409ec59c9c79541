using System;
using System.Reflection;
using System.Runtime.Loader;

static class Program
{
    static void Main(string[] arguments)
    {
        try
        {
            var resolver = new AssemblyDependencyResolver(arguments[0]);
            Console.WriteLine(resolver.ResolveAssemblyToPath(new AssemblyName("A")));
            Console.WriteLine(resolver.ResolveUnmanagedDllToPath("a"));
        }
        catch (Exception exception)
        {
            Console.WriteLine(exception.GetType().Name);
        }
    }
}
