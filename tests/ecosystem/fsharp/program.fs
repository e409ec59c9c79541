// Unions, closures, sequences, formatting, async and tail calls that are too deep for any stack.
module Program

type Expression =
    | Number of int
    | Add of Expression * Expression
    | Let of name: string * Expression * Expression
    | Variable of string

let rec evaluate (scope: Map<string, int>) expression (finish: int -> int) =
    match expression with
    | Number value -> finish value
    | Variable name -> finish scope[name]
    | Add(left, right) -> evaluate scope left (fun a -> evaluate scope right (fun b -> finish (a + b)))
    | Let(name, value, body) -> evaluate scope value (fun bound -> evaluate (scope.Add(name, bound)) body finish)

let rec isEven n = n = 0 || isOdd (n - 1)
and isOdd n = n <> 0 && isEven (n - 1)

[<EntryPoint>]
let main _ =
    let small = Let("x", Number 20, Add(Variable "x", Number 22))
    printfn "%A = %d" small (evaluate Map.empty small id)
    let deep = Seq.fold (fun sum n -> Add(sum, Number(n % 7))) (Number 0) (seq { 1..500_000 })
    printfn "%d %b" (evaluate Map.empty deep id) (isEven 10_000_001)
    [ for n in 1..5 -> async { return {| Root = n; Square = n * n |} } ]
    |> Async.Parallel
    |> Async.RunSynchronously
    |> printfn "%A"
    0
