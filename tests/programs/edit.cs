// The mode `edited` compiles this ahead of a program's own source, which moves the tokens of its types, methods,
// fields, strings and references. Code that was cached for that build would then be wrong for the real one.
class AddedByAnEdit
{
    System.Version version = new(1, 2);
    System.Collections.Generic.Stack<System.Uri> places = new();

    public override string ToString() => "added by an edit" + version.Minor + places.Count + System.Array.Empty<System.Uri>();
}
