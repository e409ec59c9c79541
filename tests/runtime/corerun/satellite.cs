// Writes a German satellite assembly beside itself, for a library that is elsewhere, and then loads it by name.
using System;
using System.IO;
using System.Reflection;
using System.Reflection.Emit;

var name = new AssemblyName("A.resources, Culture=de");
var builder = new PersistedAssemblyBuilder(name, typeof(object).Assembly);
builder.DefineDynamicModule(name.Name);
builder.Save(Path.Combine(Directory.CreateDirectory(Path.Combine(AppContext.BaseDirectory, "de")).FullName, "A.resources.dll"));
Console.WriteLine(Assembly.Load(name).Location);
