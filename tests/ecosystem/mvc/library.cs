// The database.
using System.ComponentModel.DataAnnotations;
using Microsoft.EntityFrameworkCore;

public enum Genre { Novel, Poetry }

public class Author
{
    public int Id { get; set; }
    public string Name { get; set; }
    public List<Book> Books { get; } = [];
}

public class Book
{
    public int Id { get; set; }
    [Required, StringLength(40)] public string Title { get; set; }
    [Range(1, 5000), ConcurrencyCheck] public int Pages { get; set; }
    public Genre Genre { get; set; }
    public DateOnly? Published { get; set; }
    public int AuthorId { get; set; }
    public Author Author { get; set; }
}

public class Library(DbContextOptions<Library> options) : DbContext(options)
{
    public DbSet<Author> Authors => Set<Author>();
    public DbSet<Book> Books => Set<Book>();

    public void Fill()
    {
        Database.EnsureCreated();
        Add(new Author { Name = "Brontë", Books = { new() { Title = "Villette", Pages = 657, Published = new(1853, 1, 28) } } });
        Add(new Author { Name = "Blake", Books = { new() { Title = "Songs <of> Innocence", Pages = 31, Genre = Genre.Poetry } } });
        SaveChanges();
    }

    protected override void OnModelCreating(ModelBuilder model)
    {
        model.Entity<Book>().Property(book => book.Genre).HasConversion<string>();
        model.Entity<Book>().HasIndex(book => book.Title).IsUnique();
    }
}
