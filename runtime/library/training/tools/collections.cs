using System.Collections;
using System.Collections.Concurrent;
using System.Collections.Frozen;
using System.Collections.Immutable;
using System.Collections.ObjectModel;
using System.Collections.Specialized;
using System.Runtime.CompilerServices;

// Code is compiled for each instantiation, so these go through those of the library's own types that programs use most.
static class Collections
{
    public static void UseMutable()
    {
        string[] words = Words();
        int[] numbers = Array.ConvertAll(words, word => word.GetHashCode() & 1023);
        object[] objects = [.. words];
        Type[] types = [typeof(int), typeof(string), typeof(Item)];
        Lists(words); Lists(numbers); Lists(objects); Lists(types); Lists(Array.ConvertAll(numbers, n => (long)n)); Lists(Array.ConvertAll(numbers, n => (double)n));
        Lists(Array.ConvertAll(numbers, n => (char)n)); Lists(Array.ConvertAll(numbers, n => (byte)n));
        Sets(words); Sets(numbers); Sets(objects); Sets(types); Sets(words[4].ToCharArray());
        Queues(words); Queues(numbers); Queues(objects);
        foreach (StringComparer comparer in (StringComparer[])[null, StringComparer.Ordinal, StringComparer.OrdinalIgnoreCase])
        {
            Maps(words, "", comparer); Maps(words, 1, comparer); Maps(words, new object(), comparer);
            Use(new HashSet<string>(words, comparer).Contains("x"));
        }
        Maps(words, true); Maps(words, new List<string>()); Maps(words, types[0]); Maps(numbers, 1); Maps(numbers, ""); Maps(numbers, new object()); Maps(objects, new object()); Maps(types, new object());
        SharedMaps(words, ""); SharedMaps(words, new object()); SharedMaps(words, 1); SharedMaps(types, new object());
        Sorted(words, StringComparer.Ordinal); Sorted(numbers, null);

        var table = new Hashtable(StringComparer.OrdinalIgnoreCase);
        var plain = new Hashtable();
        var list = new ArrayList();
        var weak = new ConditionalWeakTable<object, object>();
        var bits = new BitArray(1024);
        foreach (string word in words)
        {
            table[word] = plain[word] = weak.GetValue(word, _ => new WeakReference<object>(word));
            bits[word.Length] = !bits[list.Add(word)];
            Use(table[word], plain.ContainsKey(word), list[0], new WeakReference(word).Target, new Lazy<object>(() => word).Value, new Lazy<string>(() => word).Value, new Lazy<bool>(() => true).Value, (word, word).GetHashCode(), (word.Length, 1).Equals((1, 1)));
        }
        foreach (IEnumerable items in (IEnumerable[])[table, table.Keys, list, words, numbers, new Stack(list), new Queue(list), new OrderedDictionary { ["a"] = 1 }, new NameValueCollection { ["a"] = "b" }, new ListDictionary { ["a"] = 1 }, new ObservableCollection<string>(words) { "x" }, new Collection<object> { 1 }])
            foreach (object item in items) Use(item);
        Array made = Array.CreateInstance(typeof(string), 600);
        list.CopyTo(made);
        made.SetValue(made.GetValue(1), 0);
        Use(made.Clone(), list.ToArray(), new int[3, 4].GetLength(1));
    }

    private static void Lists<T>(T[] items)
    {
        var list = new List<T>();
        foreach (T item in items) list.Add(item);
        for (int i = 0; i < items.Length; i++) list[i] = list.Contains(items[i]) ? list[list.IndexOf(items[i])] : default;
        list.AddRange(items);
        list.AddRange(new List<T>(list));
        list.Insert(0, items[0]);
        list.RemoveAt(1);
        list.Remove(items[1]);
        list.RemoveRange(0, 1);
        list.Reverse();
        foreach (T item in list) Use(item);
        foreach (T item in (IEnumerable<T>)list.AsReadOnly()) Use(item);
        foreach (T item in (IEnumerable<T>)items) Use(item);
        T[] copy = list.ToArray();
        Array.Resize(ref copy, 9);
        Array.Copy(items, copy, 2);
        Array.Clear(copy, 0, 1);
        Array.Fill(copy, items[0]);
        Array.Reverse(copy);
        Use(Array.IndexOf(copy, items[1]), Array.Empty<T>(), list.Find(_ => true), list.RemoveAll(_ => false), list.GetRange(0, 1), items.AsSpan(1).ToArray(), ((IList<T>)items)[0], ((IReadOnlyList<T>)items).Count);
        list.Clear();
    }

    private static void Sets<T>(T[] items)
    {
        var set = new HashSet<T>();
        foreach (T item in items) Use(set.Contains(item), set.Add(item));
        var other = new HashSet<T>(items);
        other.Remove(items[0]);
        set.IntersectWith(other);
        set.UnionWith(items);
        foreach (T item in set) Use(item);
        Use(set.SetEquals(other), set.Overlaps(items), new List<T>(set));
        set.ExceptWith(other);
        set.Clear();
    }

    private static void Queues<T>(T[] items)
    {
        var (stack, queue, shared, linked) = (new Stack<T>(), new Queue<T>(), new ConcurrentQueue<T>(), new LinkedList<T>());
        foreach (T item in items)
        {
            stack.Push(item);
            queue.Enqueue(item);
            shared.Enqueue(item);
            linked.AddLast(item);
        }
        while (stack.Count > 0) Use(stack.Peek(), stack.Pop(), queue.Dequeue(), shared.TryDequeue(out _));
        foreach (T item in linked) Use(item);
        linked.RemoveFirst();
    }

    private static void Maps<TKey, TValue>(TKey[] keys, TValue value, IEqualityComparer<TKey> comparer = null)
    {
        var map = new Dictionary<TKey, TValue>(comparer);
        foreach (TKey key in keys)
        {
            if (!map.TryGetValue(key, out _)) map.Add(key, value);
            map[key] = map[key];
            Use(map.ContainsKey(key), map.TryAdd(key, value), map.GetValueOrDefault(key));
        }
        foreach (var (key, found) in new Dictionary<TKey, TValue>(map, comparer)) Use(key, found);
        foreach (var pair in (IDictionary<TKey, TValue>)new ReadOnlyDictionary<TKey, TValue>(map)) Use(pair.Key);
        foreach (TValue found in map.Values) Use(found);
        foreach (TKey key in map.Keys) map.Remove(key);
        Use(new List<TKey>(map.Keys), new List<TValue>(map.Values), new Dictionary<TKey, TValue>(8));
        map.Clear();
    }

    private static void SharedMaps<TKey, TValue>(TKey[] keys, TValue value)
    {
        var map = new ConcurrentDictionary<TKey, TValue>();
        foreach (TKey key in keys) Use(map.TryGetValue(key, out _), map.GetOrAdd(key, _ => value), map.TryAdd(key, value), map[key] = value, map.AddOrUpdate(key, value, (_, old) => old));
        foreach (var pair in map) map.TryRemove(pair.Key, out _);
        Use(map.Count, map.Keys, map.Values, map.IsEmpty);
        map.Clear();
    }

    private static void Sorted<T>(T[] items, IComparer<T> comparer)
    {
        var list = new List<T>(items);
        list.Sort(comparer);
        Array.Sort((T[])items.Clone(), (a, b) => (comparer ?? Comparer<T>.Default).Compare(b, a));
        var (map, ordered, heap) = (new SortedDictionary<T, T>(comparer), new SortedList<T, T>(comparer), new PriorityQueue<T, int>());
        foreach (T item in items) heap.Enqueue(map[item] = ordered[item] = item, list.BinarySearch(item, comparer));
        foreach (var pair in map) Use(pair.Key, heap.Dequeue());
        foreach (T item in new SortedSet<T>(comparer) { items[0], items[1], items[2] }) Use(item);
    }

    public static void UseImmutable()
    {
        string[] words = Words();
        Arrays(words); Arrays(Array.ConvertAll(words, word => word.Length)); Arrays<object>([.. words]); Arrays(Array.ConvertAll(words, word => (byte)word.Length));
        var map = ImmutableDictionary.Create<string, string>(StringComparer.OrdinalIgnoreCase);
        var (set, list, stack) = (ImmutableHashSet<string>.Empty, ImmutableList<string>.Empty, ImmutableStack<string>.Empty);
        foreach (string word in words) (map, set, list, stack) = (map.SetItem(word, word), set.Add(word), list.Add(word), stack.Push(word));
        FrozenSet<string> frozen = words.ToFrozenSet(StringComparer.OrdinalIgnoreCase);
        FrozenDictionary<string, string> frozenMap = map.ToFrozenDictionary();
        foreach (var (key, _) in map) Use(map.TryGetValue(key, out _), set.Contains(key), frozen.Contains(key), frozenMap[key]);
        foreach (string word in list) Use(word);
        foreach (string word in set.Union(words).Remove("x")) Use(word);
        var builder = map.Remove("x").ToBuilder();
        builder["y"] = "z";
        Use(builder.ToImmutable(), words.ToImmutableHashSet(), words.ToImmutableList(), words.ToImmutableSortedSet(StringComparer.Ordinal), map.ToImmutableSortedDictionary(StringComparer.Ordinal), ImmutableDictionary<string, object>.Empty.Add("a", 1)["a"], new[] { "a", "bc" }.ToFrozenSet().Contains("a"));
    }

    private static void Arrays<T>(T[] items)
    {
        var builder = ImmutableArray.CreateBuilder<T>();
        foreach (T item in items) builder.Add(item);
        ImmutableArray<T> array = builder.ToImmutable().Add(items[0]).AddRange(ImmutableArray.Create(items));
        foreach (T item in array) Use(item, array[0], array.IsDefaultOrEmpty, array.Length, ImmutableArray.Create(item));
        foreach (T item in (IEnumerable<T>)array) Use(item);
        Use(array.Contains(items[1]), array.SequenceEqual(items.ToImmutableArray()), array.Any(_ => false), array.AsSpan().Length, array.ToArray());
    }

    public static void UseLinq()
    {
        string[] words = Words();
        Queries(words, word => word.Length);
        Queries([.. Enumerable.Range(0, 600)], number => number % 7);
        object[] objects = [.. words];
        Use(objects.OfType<string>().ToList(), objects.Cast<string>().ToArray(), words.Cast<object>().ToList(), objects.Select(item => item.ToString()).ToArray(), objects.Where(item => item != null).ToList(), objects.Any(), objects.First());
        Use(words.Select(word => word.Length).Sum(), words.Sum(word => word.Length), words.Max(word => word.Length), words.Average(word => word.Length), Enumerable.Range(1, 99).Select(n => n.ToString()).ToList(), Enumerable.Repeat("a", 3).ToArray(), new[] { 1, 2 }.Max(), new[] { 1, 2 }.Min(), new[] { 1.0 }.Sum(), new[] { 1.0 }.Average(), new[] { 1L }.Sum());
        Use(words.Distinct(StringComparer.OrdinalIgnoreCase).ToDictionary(word => word, word => word).Where(pair => pair.Key != "").OrderBy(pair => pair.Key).Select(pair => pair.Value).ToList(), words.Distinct().ToDictionary(word => word, word => (object)word).Select(pair => pair.Key).ToArray());
        Use(words.CountBy(word => word).ToDictionary().OrderByDescending(pair => pair.Value).ThenBy(pair => pair.Key).Take(3).ToList(), words.SelectMany(word => word.Split(' ')).ToLookup(word => word)["x"].Count(), words.Zip(words).ToList(), words.Chunk(7).Count(), words[8].Where(char.IsLetter).Reverse().ToArray(), words[8].All(char.IsLetter), words[8].Any(char.IsDigit));
        Use((from item in Items() join other in Items() on item.Name equals other.Name group item by item.Level into level orderby level.Key select level.Sum(item => item.Price)).ToList());
    }

    private static void Queries<T>(T[] items, Func<T, int> key)
    {
        foreach (IEnumerable<T> source in (IEnumerable<T>[])[items, new List<T>(items), Iterate(items)])
        {
            foreach (T item in source.Where(item => key(item) > 1).Select(item => item)) Use(item);
            foreach (T item in source.Select(item => item).Concat(source.Where(_ => true))) Use(item);
            Use(source.ToList(), source.ToArray(), source.ToHashSet(), source.Where(_ => true).ToList(), source.Where(_ => true).ToArray(), source.Select(item => item).ToList(), source.Select(item => item).ToArray(), source.Select((item, _) => item).Count());
            Use(source.Any(), source.Any(_ => false), source.All(_ => true), source.Count(), source.Count(_ => true), source.Contains(items[^1]), source.First(), source.FirstOrDefault(), source.FirstOrDefault(_ => false), source.Last(), source.LastOrDefault(), source.ElementAt(3), source.Take(1).Single(), source.SingleOrDefault(_ => false));
            Use(source.Skip(1).ToArray(), source.Take(9).ToList(), source.Distinct().ToList(), source.Except(items).ToArray(), source.Union(items).ToList(), source.Intersect(items).Any(), source.Concat(items).ToArray(), source.Append(items[0]).ToList(), source.Reverse().ToList(), source.SequenceEqual(items), source.Aggregate((a, _) => a), source.TakeWhile(_ => true).Count());
            Use(source.OrderBy(key).ThenBy(item => item).ToList(), source.OrderBy(item => item).ToArray(), source.OrderByDescending(key).First(), source.Order().ToList(), source.GroupBy(item => item).Select(group => group.Key).ToList(), source.MaxBy(key), Enumerable.Empty<T>().ToList());
        }
    }

    private static IEnumerable<T> Iterate<T>(T[] items)
    {
        foreach (T item in items) yield return item;
    }
}
