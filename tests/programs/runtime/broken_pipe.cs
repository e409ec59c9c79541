// Writing to a pipe that nobody reads is an exception, and not the end of the process.
using System;
using System.IO;
using System.IO.Pipes;

using var pipe = new AnonymousPipeServerStream(PipeDirection.Out);
pipe.ClientSafePipeHandle.Dispose();
try { pipe.WriteByte(1); }
catch (IOException error) { Console.WriteLine(error.GetType().Name); }
