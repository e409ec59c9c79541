using Microsoft.Data.Sqlite;

static class SqliteJob
{
    static void Query(SqliteConnection connection, string sql)
    {
        using var command = new SqliteCommand(sql, connection);
        try
        {
            using var reader = command.ExecuteReader();
            while (reader.Read()) Console.WriteLine(string.Join(" | ", Enumerable.Range(0, reader.FieldCount).Select(reader.GetValue)));
        }
        catch (SqliteException exception)
        {
            Console.WriteLine(exception.Message);
        }
    }

    public static void Run()
    {
        using var connection = new SqliteConnection("Data Source=shop.db");
        connection.Open();
        Query(connection, "CREATE TABLE sale (id INTEGER PRIMARY KEY, town TEXT NOT NULL, amount REAL, receipt BLOB)");

        string[] towns = ["Århus", "Bern", "京都", "Dakar", "Évora"];
        using (var transaction = connection.BeginTransaction())
        {
            using var insert = new SqliteCommand("INSERT INTO sale VALUES ($id, $town, $amount, $receipt)", connection, transaction);
            for (int id = 1; id <= 5000; id++)
            {
                insert.Parameters.Clear();
                insert.Parameters.AddWithValue("$id", id);
                insert.Parameters.AddWithValue("$town", towns[id * id % 7 % towns.Length]);
                insert.Parameters.AddWithValue("$amount", id % 11 == 0 ? DBNull.Value : id / 8.0);
                insert.Parameters.AddWithValue("$receipt", BitConverter.GetBytes(id));
                insert.ExecuteNonQuery();
            }
            transaction.Commit();
        }

        // SQLite calls these back.
        connection.CreateFunction("shout", (string text) => text.ToUpperInvariant());
        connection.CreateFunction<int, int>("refuse", _ => throw new InvalidOperationException("refused"));
        connection.CreateAggregate("squares", 0L, (long sum, long id) => sum + id * id);
        connection.CreateCollation("backwards", (a, b) => string.CompareOrdinal(b, a));
        GC.Collect();

        Query(connection, "SELECT shout(town), count(amount), sum(amount), squares(id) FROM sale GROUP BY town ORDER BY town COLLATE backwards");
        Query(connection, "SELECT hex(receipt) FROM sale WHERE id = 4660");
        Query(connection, "SELECT refuse(1)");
        Query(connection, "INSERT INTO sale (id, town) VALUES (1, 'again')");
        using var blob = new SqliteBlob(connection, "sale", "receipt", rowid: 258);
        Console.WriteLine(new BinaryReader(blob).ReadInt32());
    }
}
