// Prints each argument in brackets, or a property's value for ?NAME. Exits with the number of arguments.
using System;

foreach (string argument in args)
    Console.WriteLine($"[{(argument.StartsWith('?') ? AppContext.GetData(argument[1..]) : argument)}]");
return args.Length;
