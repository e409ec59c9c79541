// Reads a nettrace file with the library that .NET's tools use, and prints each event as a line of JSON. The last line
// counts those that were lost.
using System.Text.Json;
using Microsoft.Diagnostics.Tracing;
using Microsoft.Diagnostics.Tracing.Etlx;

using var log = new TraceLog(TraceLog.CreateFromEventPipeDataFile(args[0]));
using var output = new StreamWriter(Console.OpenStandardOutput());
foreach (TraceEvent happening in log.Events)
{
    var stack = new List<string>();
    for (TraceCallStack frame = happening.CallStack(); frame != null; frame = frame.Caller)
        stack.Add($"{frame.CodeAddress.ModuleName}!{frame.CodeAddress.FullMethodName.Split('(')[0]}");
    var fields = happening.PayloadNames.Distinct().ToDictionary(name => name, name => happening.PayloadByName(name)?.ToString());
    output.WriteLine(JsonSerializer.Serialize(new { provider = happening.ProviderName, name = happening.EventName, fields, stack }));
}
using var source = new EventPipeEventSource(args[0]);
source.Process();
output.WriteLine(source.EventsLost);
