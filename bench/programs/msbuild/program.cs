// MSBuild builds this with a generated source file, and copies the text that it reads.
string text = File.ReadAllText(Path.Combine(AppContext.BaseDirectory, "words.txt"));
foreach (var (word, count) in text.Split().CountBy(word => word).Take(Limits.Words)) Console.WriteLine($"{word}: {count}");
