"""Makes all that a release offers from binaries that are already built. It publishes nothing."""

import argparse
import base64
import hashlib
import io
import json
import subprocess
import tarfile
import tomllib
import zipfile
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
MANIFEST = tomllib.loads((HERE.parent / "Cargo.toml").read_text())
NAME: str = MANIFEST["package"]["name"]
DESCRIPTION: str = MANIFEST["package"]["description"]
VERSION: str = MANIFEST["workspace"]["package"]["version"]
LICENSE: str = MANIFEST["workspace"]["package"]["license"]

# Contents by their paths in an archive.
Files = dict[str, bytes]


@dataclass(frozen=True)
class System:
    npm_os: str
    npm_cpu: str
    wheel_tag: str

    @property
    def program(self) -> str:
        return "loci.exe" if self.npm_os == "win32" else "loci"

    @property
    def npm_name(self) -> str:
        return f"{NAME}-{self.npm_os}-{self.npm_cpu}"


# The oldest glibc and macOS here are those that scripts/cross.sh builds for.
SYSTEMS = {
    "x86_64-unknown-linux-gnu": System("linux", "x64", "manylinux_2_17_x86_64"),
    "aarch64-unknown-linux-gnu": System("linux", "arm64", "manylinux_2_17_aarch64"),
    "x86_64-apple-darwin": System("darwin", "x64", "macosx_13_0_x86_64"),
    "aarch64-apple-darwin": System("darwin", "arm64", "macosx_13_0_arm64"),
    "x86_64-pc-windows-gnu": System("win32", "x64", "win_amd64"),
}

MANUALS = {
    "share/man/man1/loci.1": ["man"],
    "share/bash-completion/completions/loci": ["completions", "bash"],
    "share/zsh/site-functions/_loci": ["completions", "zsh"],
    "share/fish/vendor_completions.d/loci.fish": ["completions", "fish"],
    "share/powershell/loci.ps1": ["completions", "powershell"],
}


def under(folder: str, files: Files) -> Files:
    return {f"{folder}/{name}": content for name, content in files.items()}


def write(path: Path, files: Files) -> None:
    def mode(name: str) -> int:
        return 0o755 if Path(name).parent.name in ("bin", "scripts") else 0o644

    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix in (".zip", ".whl"):
        with zipfile.ZipFile(path, "w") as archive:
            for name, content in files.items():
                entry = zipfile.ZipInfo(name)
                entry.external_attr = (0o100000 | mode(name)) << 16
                archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    else:
        with tarfile.open(path, "w:gz", compresslevel=6) as tar:
            for name, content in files.items():
                member = tarfile.TarInfo(name)
                member.size, member.mode, member.mtime = len(content), mode(name), 315532800
                tar.addfile(member, io.BytesIO(content))


def notices() -> Files:
    """Loci's licence, and those that the crates in the binary ask to be passed on."""
    command = ["cargo", "metadata", "--locked", "--format-version", "1"]
    crates = json.loads(subprocess.check_output(command, cwd=HERE))["packages"]
    holders: dict[bytes, list[str]] = {}
    for crate in filter(lambda crate: crate["source"], crates):
        for file in sorted(Path(crate["manifest_path"]).parent.iterdir()):
            if file.is_file() and file.name.upper().startswith(("LICEN", "COPYING", "NOTICE")):
                holders.setdefault(file.read_bytes(), []).append(crate["name"])
    others = [f"== {', '.join(names)}\n\n".encode() + text for text, names in holders.items()]
    own = {name: (HERE.parent / name).read_bytes() for name in ("LICENSE", "README.md")}
    return own | {"THIRD-PARTY.txt": b"\n\n".join(others)}


def npm(out: Path, name: str, fields: dict[str, object], files: Files) -> None:
    manifest = {"name": name, "version": VERSION, "description": DESCRIPTION, "license": LICENSE}
    files = files | {"package.json": json.dumps(manifest | fields, indent=2).encode()}
    write(out / "npm" / f"{name}-{VERSION}.tgz", under("package", files))


def wheel(out: Path, system: System, binary: bytes, manuals: Files, notices: Files) -> None:
    stem = f"{NAME.replace('-', '_')}-{VERSION}"
    tag = f"py3-none-{system.wheel_tag}"
    metadata = (
        f"Metadata-Version: 2.4\nName: {NAME}\nVersion: {VERSION}\nSummary: {DESCRIPTION}\n"
        f"License-Expression: {LICENSE}\nDescription-Content-Type: text/markdown\n\n"
    )
    about = {
        "METADATA": metadata.encode() + notices["README.md"],
        "WHEEL": f"Wheel-Version: 1.0\nGenerator: loci\nRoot-Is-Purelib: false\nTag: {tag}\n".encode(),
    }
    files = (
        {f"{stem}.data/scripts/{system.program}": binary}
        | under(f"{stem}.data/data", manuals)
        | under(f"{stem}.dist-info", about | under("licenses", notices))
    )
    record = ""
    for name, content in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
        record += f"{name},sha256={digest.decode()},{len(content)}\n"
    files[f"{stem}.dist-info/RECORD"] = f"{record}{stem}.dist-info/RECORD,,\n".encode()
    write(out / "wheels" / f"{stem}-{tag}.whl", files)


def pack(out: Path, url: str, runnable: Path, binaries: dict[str, Path]) -> None:
    manuals = {name: subprocess.check_output([runnable, *words]) for name, words in MANUALS.items()}
    legal = notices()
    sums = dict.fromkeys(SYSTEMS, "")
    listing = ""
    for target, path in binaries.items():
        system, binary = SYSTEMS[target], path.read_bytes()
        program = {f"bin/{system.program}": binary}
        archive = out / f"loci-{target}.{'zip' if system.npm_os == 'win32' else 'tar.gz'}"
        write(archive, under(f"loci-{target}", program | manuals | legal))
        sums[target] = hashlib.sha256(archive.read_bytes()).hexdigest()
        listing += f"{sums[target]}  {archive.name}\n"

        fields: dict[str, object] = {"os": [system.npm_os], "cpu": [system.npm_cpu]}
        npm(out, system.npm_name, fields | {"bin": {"loci": next(iter(program))}}, program | legal)
        wheel(out, system, binary, manuals, legal)
    (out / "SHA256SUMS").write_text(listing)

    carriers = {SYSTEMS[target].npm_name: VERSION for target in binaries}
    launcher = {"bin/loci.js": (HERE / "loci.js").read_bytes()}
    npm(
        out,
        NAME,
        {"bin": {"loci": "bin/loci.js"}, "optionalDependencies": carriers},
        launcher | legal,
    )

    blanks = {"version": VERSION, "url": url.rstrip("/"), "description": DESCRIPTION} | sums
    for template in ("install.sh", "install.ps1", "loci.rb"):
        text = (HERE / template).read_text()
        for blank, value in blanks.items():
            text = text.replace(f"@{blank}@", value)
        (out / template).write_text(text, newline="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the folder to fill")
    parser.add_argument("--url", required=True, help="where that folder will be served")
    parser.add_argument(
        "binaries",
        nargs="+",
        metavar="TARGET=FILE",
        help="the first must run here, since it prints the man page and the completions",
    )
    args = parser.parse_args()
    named = (binary.partition("=") for binary in args.binaries)
    binaries = {target: Path(file).resolve() for target, _, file in named}
    for target, file in binaries.items():
        if target not in SYSTEMS or not file.is_file():
            parser.error(f"{target} needs a file, and to be one of {', '.join(SYSTEMS)}")
    pack(args.out, args.url, next(iter(binaries.values())), binaries)


if __name__ == "__main__":
    main()
