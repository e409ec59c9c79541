// A name's ProcessorArchitecture and ContentType. .NET remembers a failure, so each request has a name of its own.
using System;
using System.Reflection;
using System.Runtime.Loader;

class Asking : AssemblyLoadContext
{
    protected override Assembly Load(AssemblyName name)
    {
        Console.WriteLine($"  Load {name.Name}");
        return null;
    }
}

static class Program
{
    static void Load(string name, AssemblyLoadContext context = null)
    {
        try { Console.WriteLine((context ?? AssemblyLoadContext.Default).LoadFromAssemblyName(new(name)).GetName().Name); }
        catch (Exception e) { Console.WriteLine($"{e.GetType().Name}: {e.Message.Trim()}"); }
    }

    static void Main()
    {
        AssemblyLoadContext.Default.Resolving += (_, name) => { Console.WriteLine($"  Resolving {name.Name}"); return null; };
        AppDomain.CurrentDomain.AssemblyResolve += (_, e) => { Console.WriteLine($"  AssemblyResolve {e.Name}"); return null; };
        Assembly.Load("System.Net.Ping");
        Assembly.Load("System.Net.Quic");
        Assembly.Load("System.Net.Mail");

        Load("System.Net.WebProxy, ProcessorArchitecture=MSIL");
        Load("System.Net.WebClient, ProcessorArchitecture=Arm");
        Load("System.Net.Sockets, Retargetable=Yes");
        Load("Missing, ProcessorArchitecture=MSIL");

        Load("System.Net.Ping, ProcessorArchitecture=x86");
        Load("System.Net.Requests, ProcessorArchitecture=x86", new Asking());
        Load("System.Private.CoreLib, ProcessorArchitecture=x86");

        Load("System.Net.Quic, ProcessorArchitecture=AMD64");
        Load("System.Net.Security, ProcessorArchitecture=AMD64");
        Load("System.Net.Http, ProcessorArchitecture=AMD64", new Asking());

        Load("System.Net.Mail, ContentType=WindowsRuntime");
        Load("System.Net.WebSockets, ContentType=WindowsRuntime", new Asking());
    }
}
