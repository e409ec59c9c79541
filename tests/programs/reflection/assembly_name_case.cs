// An assembly's name matches in any case, in any alphabet.
using System;
using System.IO;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.Loader;

Try("\u00c9cole", "\u00e9COLE");
Try("\u041c\u0438\u0440", "\u043c\u0418\u0420");
Try("\u03a3", "\u03c2");
Try("\u00c9cole", "Ecole");
Try("I", "\u0131");
Try("S", "\u017f");
Try("k", "\u212a");

static void Try(string defined, string requested)
{
    var builder = new PersistedAssemblyBuilder(new AssemblyName(defined), typeof(object).Assembly);
    builder.DefineDynamicModule("m");
    var image = new MemoryStream();
    builder.Save(image);
    image.Position = 0;
    var context = new AssemblyLoadContext(null);
    Assembly loaded = context.LoadFromStream(image);
    try { Console.WriteLine(context.LoadFromAssemblyName(new AssemblyName(requested)) == loaded); }
    catch (FileNotFoundException) { Console.WriteLine("not found"); }
}
