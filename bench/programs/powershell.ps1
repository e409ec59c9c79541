# A log report: files, regular expressions, hash tables, dates, splatting, a module, jobs and compiled C#.
$ErrorActionPreference = 'Stop'

New-Module Logs {
    function New-Line([int] $Number, [ValidateSet('INFO', 'WARN', 'FAIL')] [string] $Level = 'INFO') {
        '{0:s} {1} /page/{2} {3}ms' -f ([datetime]'2024-03-01').AddMinutes(17 * $Number), $Level, ($Number % 5), ($Number * 37 % 400)
    }
    filter ConvertFrom-Line {
        if ($_ -match '^(?<time>\S+) (?<level>\w+) (?<page>\S+) (?<cost>\d+)ms$') {
            [pscustomobject]@{ Time = [datetime]$Matches.time; Level = $Matches.level; Page = $Matches.page; Cost = [int]$Matches.cost }
        }
    }
} | Import-Module

$folder = New-Item logs -ItemType Directory
$lines = foreach ($number in 1..300) {
    $options = @{ Number = $number }
    switch ($number) { { $_ % 7 -eq 0 } { $options.Level = 'WARN' } { $_ % 31 -eq 0 } { $options.Level = 'FAIL' } }
    New-Line @options
}
Set-Content (Join-Path $folder site.log) $lines
$entries = Get-Content logs/*.log | ConvertFrom-Line

$counts = [ordered]@{}
$entries | Where-Object Level -ne INFO | ForEach-Object { $counts[$_.Page] += 1 }
$counts.GetEnumerator() | Sort-Object Value, Key -Descending | Select-Object -First 3 Key, @{ Name = 'Bar'; Expression = { '#' * $_.Value } } | Format-List | Out-String
$entries | Measure-Object Cost -Average -Maximum | Select-Object Count, Average, Maximum | ConvertTo-Csv
($entries[0..1] | Select-Object Page, Cost | ConvertTo-Html -Fragment) -replace '</?t[dh]>', ' '
Compare-Object $entries[0..3].Page $entries[2..5].Page | ForEach-Object { "$($_.SideIndicator) $($_.InputObject)" }
(Get-FileHash logs/site.log -Algorithm SHA256).Hash

try { New-Line 1 -Level LOUD } catch [System.Management.Automation.ParameterBindingException] { $_.CategoryInfo.Category } finally { Remove-Item logs -Recurse }

$shell = [powershell]::Create().AddScript({ param($costs) ($costs | Sort-Object)[[int]($costs.Count * 0.9)] }).AddArgument($entries.Cost)
$shell.EndInvoke($shell.BeginInvoke())

Add-Type 'public record Budget(int Limit) { public bool Allows(int cost) => cost is >= 0 and var c && c <= Limit; }'
$budget = [Budget]::new(350)
$entries.Where({ -not $budget.Allows($_.Cost) }).Count
