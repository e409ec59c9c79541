// The Jint interpreter runs JavaScript: classes, closures, array methods, maps, strings, a regex and JSON.
using Jint;

static class Program
{
    const string Script = """
        class Heap {
          constructor(less) { this.items = []; this.less = less; }
          push(item) {
            const items = this.items;
            let at = items.push(item) - 1;
            while (at > 0 && this.less(item, items[(at - 1) >> 1])) { items[at] = items[(at - 1) >> 1]; at = (at - 1) >> 1; }
            items[at] = item;
          }
          pop() {
            const items = this.items, top = items[0], last = items.pop();
            if (items.length === 0) return top;
            let at = 0;
            for (let child = 1; child < items.length; child = 2 * at + 1) {
              if (child + 1 < items.length && this.less(items[child + 1], items[child])) child++;
              if (!this.less(items[child], last)) break;
              items[at] = items[child];
              at = child;
            }
            items[at] = last;
            return top;
          }
        }

        function cheapestPath(costs, side) {
          const best = new Array(costs.length).fill(Infinity), open = new Heap((a, b) => a.cost < b.cost);
          open.push({ x: 0, y: 0, cost: 0 });
          while (open.items.length > 0) {
            const { x, y, cost } = open.pop();
            for (const [dx, dy] of [[1, 0], [0, 1], [-1, 0], [0, -1]]) {
              const next = { x: x + dx, y: y + dy };
              if (next.x < 0 || next.y < 0 || next.x >= side || next.y >= side) continue;
              const cell = next.y * side + next.x;
              next.cost = cost + costs[cell];
              if (next.cost < best[cell]) { best[cell] = next.cost; open.push(next); }
            }
          }
          return best.at(-1);
        }

        function commonestWords(text) {
          const counts = new Map();
          for (const word of text.split(/\s+/)) counts.set(word, (counts.get(word) ?? 0) + 1);
          return [...counts]
            .filter(([word]) => word.length > 3)
            .sort(([a, m], [b, n]) => n - m || (a < b ? -1 : 1))
            .map(([word, count]) => ({ title: word[0].toUpperCase() + word.slice(1), count }));
        }

        const fibonacci = n => n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);

        function run() {
          const words = JSON.parse(JSON.stringify(commonestWords(text)));
          const report = words.map(({ title, count }) => `${title}: ${count}`).join("\n");
          let hash = cheapestPath(costs, Math.sqrt(costs.length)) + fibonacci(16);
          for (let i = 0; i < report.length; i++) hash = (hash * 31 + report.charCodeAt(i)) % 1000000007;
          return hash;
        }
        """;

    static int Main()
    {
        var random = new Lcg(41);
        string[] vocabulary = random.Words(200);
        var engine = new Engine()
            .SetValue("text", string.Join(' ', random.Ints(2_000, vocabulary.Length).Select(index => vocabulary[index])))
            .Execute($"const costs = [{string.Join(',', random.Ints(20 * 20, 100))}];")
            .Execute(Script);
        return Harness.Measure(() => (long)engine.Invoke("run").AsNumber());
    }
}
