# Pipelines, classes, formatting, modules, errors, runspaces and compiled C#.
$ErrorActionPreference = 'Stop'

enum Kind { Round; Square }

class Shape : System.IComparable {
    [Kind] $Kind
    [ValidateRange(1, 99)] [int] $Size
    [int] CompareTo($other) { return $this.Size - $other.Size }
    [string] ToString() { return "$($this.Kind) of $($this.Size)" }
}

function Get-Shape([Parameter(Mandatory, ValueFromPipeline)] [int] $Size) {
    process { [Shape]@{ Kind = $Size % 2; Size = $Size } }
}

$shapes = 7, 2, 5, 4 | Get-Shape | Sort-Object
$shapes -join '; '
$shapes | Group-Object Kind | Format-Table Name, Count | Out-String -Width 60
$shapes | ConvertTo-Json -Compress -EnumsAsStrings | ConvertFrom-Json | Export-Csv shapes.csv
(Import-Csv shapes.csv | Measure-Object Size -Sum).Sum
Get-ChildItem *.csv | Select-String 'Round' | ForEach-Object Line
([xml]'<a><b c="1"/><b c="2"/></a>').a.b.c
[System.Management.Automation.PSSerializer]::Serialize($shapes[0])
[version]'1.2' | Get-Member -MemberType Method | ForEach-Object Definition

foreach ($mistake in { 100 | Get-Shape }, { [int]::Parse('x') }, { Get-Item nothing.txt -Missing }) {
    try { & $mistake } catch { $_.FullyQualifiedErrorId; $_.Exception.Message }
}

# A loop this long is compiled, where a short one is interpreted.
$total = 0
for ($i = 0; $i -lt 20000; $i++) { $total += $i * $i % 7 }
$total

1..3 | ForEach-Object -Parallel { $_ * $_ } | Sort-Object

Add-Type 'public static class Twice { public static T[] Of<T>(T value) => new[] { value, value }; }'
[Twice]::Of('again') -join ' and '
