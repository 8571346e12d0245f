# Installs Loci @version@ under %LOCALAPPDATA%\Programs\loci, or under LOCI_PREFIX, and puts it on your PATH.
# In a block, so that under `iex` it leaves the session's preferences alone.
& {
    $ErrorActionPreference = 'Stop'
    # Windows PowerShell downloads many times slower while it draws progress.
    $ProgressPreference = 'SilentlyContinue'

    $url = if ($env:LOCI_DOWNLOAD_URL) { $env:LOCI_DOWNLOAD_URL } else { '@url@' }
    $prefix = if ($env:LOCI_PREFIX) { $env:LOCI_PREFIX } else { Join-Path $env:LOCALAPPDATA 'Programs\loci' }
    $name, $sum = 'loci-x86_64-pc-windows-gnu', '@x86_64-pc-windows-gnu@'
    if (-not $sum) { throw 'This release has no Loci for Windows; build it with cargo.' }

    $bin = Join-Path $prefix 'bin'
    $scratch = Join-Path $bin ".loci-$([guid]::NewGuid())"
    $null = [IO.Directory]::CreateDirectory($scratch)
    try {
        $archive = Join-Path $scratch 'archive.zip'
        [Net.WebClient]::new().DownloadFile("$url/$name.zip", $archive)
        if ((Get-FileHash -LiteralPath $archive -Algorithm SHA256).Hash -ne $sum) {
            throw "$url/$name.zip has the wrong checksum, so nothing was installed; try again."
        }
        Add-Type -AssemblyName System.IO.Compression.FileSystem
        [IO.Compression.ZipFile]::ExtractToDirectory($archive, $scratch)
        Copy-Item -LiteralPath "$scratch/$name/share" -Destination $prefix -Recurse -Force

        # A program that is running can be renamed, but neither replaced nor deleted.
        $program = Join-Path $bin 'loci.exe'
        if (Test-Path -LiteralPath $program) { [IO.File]::Move($program, "$program.$([guid]::NewGuid()).old") }
        [IO.File]::Move("$scratch/$name/bin/loci.exe", $program)
        Get-ChildItem -LiteralPath $bin -Filter 'loci.exe.*.old' | Remove-Item -ErrorAction SilentlyContinue
    }
    finally {
        Remove-Item -LiteralPath $scratch -Recurse -Force
    }

    if ($env:OS -eq 'Windows_NT') {
        # From the registry, since [Environment] would expand the variables in it for good.
        $path = (Get-Item 'HKCU:\Environment').GetValue('Path', '', 'DoNotExpandEnvironmentNames')
        if (($path -split ';') -notcontains $bin) {
            Set-ItemProperty 'HKCU:\Environment' Path "$bin;$path".TrimEnd(';') -Type ExpandString
            # Setting any variable this way tells the programs that start new terminals.
            [Environment]::SetEnvironmentVariable('LOCI_INSTALLING', $null, 'User')
            $env:Path = "$bin;$env:Path"
        }
    }
    "Installed Loci @version@ in $bin."
    'Try `loci demo`, then `loci setup`. After an upgrade, restart your agents.'
}
