// One job for each library. They share a project, because each project adds seconds to the build.
using System.Security.Cryptography;
using System.Text;

static class Program
{
    static void Main(string[] arguments)
    {
        Action job = arguments[0] switch
        {
            "jint" => JintJob.Run,
            "markdig" => MarkdigJob.Run,
            "newtonsoft" => NewtonsoftJob.Run,
            "sqlite" => SqliteJob.Run,
            var name => throw new ArgumentException($"there is no job named {name}"),
        };
        job();
    }

    public static string Digest(string text) =>
        $"{text.Length} characters, {Convert.ToHexString(SHA256.HashData(Encoding.UTF8.GetBytes(text)))}";
}
