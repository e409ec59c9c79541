// Prints what only ICU knows.
using System;
using System.Globalization;

var turkish = new CultureInfo("tr-TR");
Console.WriteLine((int)"i".ToUpper(turkish)[0]);
Console.WriteLine(string.Compare("a", "B", StringComparison.InvariantCulture));
Console.WriteLine(1234.5.ToString("N1", new CultureInfo("de-DE")));
