// The controllers, the hub and the gRPC service.
using Grpc.Core;
using Microsoft.AspNetCore.Mvc;
using Microsoft.AspNetCore.SignalR;
using Microsoft.EntityFrameworkCore;

public interface IReader
{
    Task Added(string title);
}

public class NewsHub(Library library) : Hub<IReader>
{
    public Task<int> Count(Genre genre) => library.Books.CountAsync(book => book.Genre == genre);

    public IAsyncEnumerable<string> Titles() => library.Books.Select(book => book.Title).Order().AsAsyncEnumerable();

    public void Complain() => throw new HubException("no complaints");
}

public class BooksController(Library library, IHubContext<NewsHub, IReader> news) : Controller
{
    public async Task<IActionResult> Index(int longerThan) => View(
        await library.Books.Include(book => book.Author).Where(book => book.Pages > longerThan).OrderBy(book => book.Title).ToListAsync());

    [HttpPost]
    public async Task<IActionResult> Add(Book book)
    {
        if (!ModelState.IsValid) return View(book);
        library.Add(book);
        await library.SaveChangesAsync();
        await news.Clients.All.Added(book.Title);
        return RedirectToAction(nameof(Index), new { longerThan = 100 });
    }
}

[ApiController, Route("api/authors")]
public class AuthorsController(Library library) : ControllerBase
{
    [HttpGet]
    public object Totals() => library.Books.GroupBy(book => book.Author.Name)
        .Select(books => new { Name = books.Key, Pages = books.Sum(book => book.Pages) }).OrderBy(total => total.Name);

    [HttpDelete("{id:int}")]
    public async ValueTask<ActionResult<int>> Remove(int id) =>
        await library.Authors.Where(author => author.Id == id).ExecuteDeleteAsync() is > 0 and var count ? count : NoContent();
}

public class CatalogService(Library library) : Catalog.CatalogBase
{
    public override async Task<Entry> Find(Query query, ServerCallContext context) =>
        await library.Books.FindAsync(query.Id) is { } book
            ? new Entry { Title = book.Title, Facts = { ["pages"] = book.Pages } }
            : throw new RpcException(new Status(StatusCode.NotFound, $"no book {query.Id}"));

    public override async Task FindEach(IAsyncStreamReader<Query> queries, IServerStreamWriter<Entry> entries, ServerCallContext context)
    {
        await foreach (Query query in queries.ReadAllAsync()) await entries.WriteAsync(await Find(query, context));
    }
}
