// MSBuild, running on the runtime under test, restores and builds this with a version and a resource.
var assembly = System.Reflection.Assembly.GetEntryAssembly();
var texts = new System.Resources.ResourceManager("greeter.texts", assembly);
System.Console.WriteLine($"{texts.GetString("Greeting")} from {assembly.FullName}");
