// Calls into ICU although CoreLib has not asked for it, as happens when the class constructor that asks runs out of memory.
using System;
using System.Reflection;

Type shim = typeof(object).Assembly.GetType("Interop+Globalization");
MethodInfo version = shim.GetMethod("GetICUVersion", BindingFlags.NonPublic | BindingFlags.Static);
Console.WriteLine((int)version.Invoke(null, null) != 0);
