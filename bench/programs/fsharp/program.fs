// Records, units, active patterns, an interface, a computation expression and a task.
module Program

[<Measure>] type km

type Road = { From: string; To: string; Length: float<km> }

type MaybeBuilder() =
    member _.Bind(value, next) = Option.bind next value
    member _.Return value = Some value

let (|Distance|_|) (text: string) =
    match System.Double.TryParse text with
    | true, value when value > 0.0 -> Some(value * 1.0<km>)
    | _ -> None

let parse (line: string) =
    MaybeBuilder() {
        let! a, b, text = match line.Split ' ' with [| a; b; c |] -> Some(a, b, c) | _ -> None
        let! length = match text with Distance length -> Some length | _ -> None
        return { From = a; To = b; Length = length }
    }

let rec shortest roads (seen: Set<string>) start goal =
    if start = goal then [ 0.0<km> ]
    else
        [ for road in roads do
            if road.From = start && not (seen.Contains road.To) then
                yield! shortest roads (seen.Add start) road.To goal |> List.map ((+) road.Length) ]
        |> List.sort |> List.truncate 1

[<EntryPoint>]
let main _ =
    use _ = { new System.IDisposable with member _.Dispose() = printfn "done" }
    let roads = [ "a b 7"; "b c 2"; "a c 11"; "c d x" ] |> List.choose parse
    (task { return shortest roads Set.empty "a" "c" }).Result |> List.iter (printfn "%.1f km")
    0
