using System.Diagnostics;
using System.IO.Compression;
using System.IO.MemoryMappedFiles;
using System.IO.Pipes;
using System.Net;
using System.Net.Http.Json;
using System.Net.Sockets;
using System.Runtime.InteropServices;
using System.Security.Cryptography;
using System.Text;

// Files, processes and sockets.
static class Machine
{
    public static async Task UseFiles()
    {
        string[] words = Words();
        for (int i = 0; i < 120; i++)
        {
            string folder = Directory.CreateDirectory(Path.Combine(Directory.GetCurrentDirectory(), "tree", $"d{i % 7}")).FullName;
            string path = Path.Combine(folder, $"file{i}.txt");
            File.WriteAllText(path, words[i]);
            File.AppendAllLines(path, words[..40]);
            Use(File.Exists(path), Directory.Exists(path), Path.GetFileName(path), Path.GetExtension(path), Path.GetFileNameWithoutExtension(path), Path.GetDirectoryName(path), Path.ChangeExtension(path, ".bak"), Path.GetFullPath("tree/../x"), Path.GetRelativePath(".", path), Path.IsPathRooted(path), Path.GetPathRoot(path), Path.Join(folder, "x"));
            Use(File.ReadAllText(path), File.ReadAllLines(path), File.ReadAllBytes(path), File.GetLastWriteTimeUtc(path), File.GetAttributes(path), new FileInfo(path).Length, new FileInfo(path).LastWriteTime, new DirectoryInfo(folder).Parent.Exists);
            foreach (string line in File.ReadLines(path)) Use(line);
        }
        foreach (string path in Directory.EnumerateFiles("tree", "*.txt", SearchOption.AllDirectories)) Use(path);
        foreach (DirectoryInfo folder in new DirectoryInfo("tree").GetDirectories()) Use(folder.GetFiles("file?.*"), folder.EnumerateFileSystemInfos().Count(), Directory.GetFiles(folder.FullName), Directory.GetDirectories(folder.FullName), Directory.GetFileSystemEntries(folder.FullName), folder.LinkTarget);

        foreach (Stream stream in (Stream[])[new FileStream("data", FileMode.Create, FileAccess.ReadWrite, FileShare.Read), new MemoryStream(), new BufferedStream(new MemoryStream())])
        {
            using var writer = new BinaryWriter(stream);
            foreach (string word in words) { writer.Write(word); writer.Write(word.Length); writer.Write(true); writer.Write((byte)1); writer.Write(2L); writer.Write((ushort)3); writer.Write(new byte[9]); }
            stream.Seek(0, SeekOrigin.Begin);
            var reader = new BinaryReader(stream);
            while (stream.Position < stream.Length) Use(reader.ReadString(), reader.ReadInt32(), reader.ReadBoolean(), reader.ReadByte(), reader.ReadInt64(), reader.ReadUInt16(), reader.ReadBytes(9));
        }
        using (var writer = new StreamWriter("log", false, Encoding.UTF8)) foreach (string word in words) { writer.Write(word); writer.Write(' '); writer.WriteLine(word); }
        using (var reader = new StreamReader("log")) while (reader.Peek() >= 0) Use(reader.Read(), reader.ReadLine());
        await File.WriteAllTextAsync("later", await File.ReadAllTextAsync("log"));
        await File.WriteAllBytesAsync("later", await File.ReadAllBytesAsync("log"));
        await using (var writer = File.CreateText("lines"))
        using (var reader = File.OpenText("log"))
            while (await reader.ReadLineAsync() is { } line) await writer.WriteLineAsync(line);
        await using (FileStream source = File.OpenRead("data"), target = File.Create("copy")) await source.CopyToAsync(target);
        using (var mapped = MemoryMappedFile.CreateFromFile("data"))
        using (var view = mapped.CreateViewAccessor()) Use(view.ReadInt32(0));
        using (new FileSystemWatcher("tree") { EnableRaisingEvents = true }) File.Copy("log", "tree/log", true);
        File.Move("copy", "moved", true);
        File.SetLastWriteTimeUtc("moved", DateTime.UtcNow);
        File.Delete("moved");
        File.Delete(Path.GetTempFileName());
        Directory.Delete("tree", true);
        Use(Path.GetTempPath(), Path.GetRandomFileName(), Path.GetInvalidFileNameChars(), Path.GetInvalidPathChars(), AppContext.BaseDirectory, Environment.GetFolderPath(Environment.SpecialFolder.UserProfile), Environment.GetFolderPath(Environment.SpecialFolder.LocalApplicationData), new DriveInfo(".").AvailableFreeSpace);
    }

    public static void UseArchives()
    {
        byte[] data = Encoding.UTF8.GetBytes(string.Join('\n', Words(5000)));
        Directory.CreateDirectory("files");
        for (int i = 0; i < 40; i++) File.WriteAllBytes($"files/{Convert.ToHexStringLower(SHA256.HashData(data.AsSpan(i)))}", data[..(100 * i)]);
        ZipFile.CreateFromDirectory("files", "files.zip");
        ZipFile.ExtractToDirectory("files.zip", "unpacked");
        using (ZipArchive archive = ZipFile.OpenRead("files.zip"))
        using (SHA256 hash = SHA256.Create())
            foreach (ZipArchiveEntry entry in archive.Entries) using (Stream stream = entry.Open()) Use(BitConverter.ToString(hash.ComputeHash(stream)));
        var packed = new MemoryStream();
        using (var gzip = new GZipStream(packed, CompressionLevel.Fastest, true)) gzip.Write(data);
        using (var gzip = new GZipStream(new MemoryStream(packed.ToArray()), CompressionMode.Decompress)) gzip.CopyTo(Stream.Null);
        using (var brotli = new BrotliStream(Stream.Null, CompressionLevel.Fastest)) brotli.Write(data);
        using var incremental = IncrementalHash.CreateHash(HashAlgorithmName.SHA1);
        incremental.AppendData(data);
        using var cipher = Aes.Create();
        Use(incremental.GetHashAndReset(), MD5.HashData(data), SHA1.Create().ComputeHash(data), SHA512.Create().ComputeHash(data), new HMACSHA256(RandomNumberGenerator.GetBytes(32)).ComputeHash(data), cipher.DecryptCbc(cipher.EncryptCbc(data, cipher.IV), cipher.IV));
    }

    public static async Task UseProcesses()
    {
        foreach (System.Collections.DictionaryEntry variable in Environment.GetEnvironmentVariables()) Use(Environment.GetEnvironmentVariable((string)variable.Key));
        Environment.SetEnvironmentVariable("TRAINING", Environment.ExpandEnvironmentVariables("%HOME%"));
        using Process self = Process.GetCurrentProcess();
        Use(self.Id, self.ProcessName, self.StartTime, self.WorkingSet64, self.TotalProcessorTime, self.MainModule.FileName, Environment.ProcessPath, Environment.ProcessId, Environment.MachineName, Environment.UserName, Environment.OSVersion.ToString(), Environment.Version, Environment.CommandLine, Environment.ProcessorCount);
        Use(RuntimeInformation.IsOSPlatform(OSPlatform.Windows), RuntimeInformation.OSDescription, RuntimeInformation.FrameworkDescription, RuntimeInformation.OSArchitecture, RuntimeInformation.RuntimeIdentifier, RuntimeEnvironment.GetRuntimeDirectory(), AppContext.TryGetSwitch("Switch", out _), AppContext.TargetFrameworkName, AppDomain.CurrentDomain.FriendlyName);
        using var signal = PosixSignalRegistration.Create(PosixSignal.SIGHUP, _ => { });
        using (Process child = Process.Start(new ProcessStartInfo("echo", "one \"two three\"") { RedirectStandardOutput = true, WorkingDirectory = ".", Environment = { ["A"] = "b" } }))
        {
            Use(child.StandardOutput.ReadToEnd());
            child.WaitForExit();
            Use(child.ExitCode, child.HasExited);
        }
        using (var child = new Process { StartInfo = new("cat") { ArgumentList = { "-" }, RedirectStandardInput = true, RedirectStandardOutput = true, RedirectStandardError = true }, EnableRaisingEvents = true })
        {
            child.OutputDataReceived += (_, line) => Use(line.Data);
            child.Exited += (_, _) => { };
            child.Start();
            child.BeginOutputReadLine();
            child.BeginErrorReadLine();
            foreach (string word in Words(100)) child.StandardInput.WriteLine(word);
            child.StandardInput.Close();
            await child.WaitForExitAsync();
        }
        await using var server = new NamedPipeServerStream("pipe", PipeDirection.InOut, 1, PipeTransmissionMode.Byte, PipeOptions.Asynchronous | PipeOptions.CurrentUserOnly);
        await using var client = new NamedPipeClientStream(".", "pipe", PipeDirection.InOut, PipeOptions.Asynchronous);
        await Task.WhenAll(server.WaitForConnectionAsync(), client.ConnectAsync());
        await Task.WhenAll(server.ReadExactlyAsync(new byte[4]).AsTask(), client.WriteAsync(new byte[4]).AsTask());
    }

    public static async Task UseHttp()
    {
        using var listener = new TcpListener(IPAddress.Loopback, 0);
        listener.Start();
        _ = Task.Run(async () => { while (true) _ = Answer(await listener.AcceptTcpClientAsync()); });
        using var client = new HttpClient { BaseAddress = new Uri($"http://{listener.LocalEndpoint}"), Timeout = TimeSpan.FromMinutes(1) };
        client.DefaultRequestHeaders.UserAgent.ParseAdd("training/1.0");
        client.DefaultRequestHeaders.Accept.Add(new("application/json"));
        client.DefaultRequestHeaders.Add("X-Trace", "1");
        for (int i = 0; i < 15; i++)
        {
            using HttpResponseMessage response = (await client.GetAsync($"/items?page={i}")).EnsureSuccessStatusCode();
            Use(response.Content.Headers.ContentType.MediaType, response.Headers.ToString(), await response.Content.ReadAsByteArrayAsync(), await client.GetStringAsync("/text"), await client.GetFromJsonAsync<Report>("/report"));
        }

        static async Task Answer(TcpClient connection)
        {
            using var reader = new StreamReader(connection.GetStream());
            while (await reader.ReadLineAsync() is { } line)
                if (line == "") await connection.GetStream().WriteAsync("HTTP/1.1 200 OK\r\nContent-Type: application/json; charset=utf-8\r\nContent-Length: 2\r\n\r\n{}"u8.ToArray());
        }
    }
}
