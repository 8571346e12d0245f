"""Each way to install gives a `loci` that works outside the checkout, with no Rust on the PATH.

LOCI_DIST names a folder that packaging/pack.py filled. Without it, the binary in LOCI is packed.
"""

import functools
import http.server
import json
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest

PACK = Path(__file__).parents[2] / "packaging/pack.py"
IS_WINDOWS = os.name == "nt"
PROGRAM = "loci.exe" if IS_WINDOWS else "loci"
MODELS = os.environ.get("HF_HUB_CACHE") or Path.home() / ".cache/huggingface/hub"
POWERSHELL = os.environ.get("LOCI_POWERSHELL", "powershell")

unix = pytest.mark.skipif(IS_WINDOWS, reason="Windows has install.ps1")


@pytest.fixture(scope="session")
def dist(tmp_path_factory):
    if "LOCI_DIST" in os.environ:
        return Path(os.environ["LOCI_DIST"]).resolve()
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run(["strip", "-o", folder / "loci", os.environ["LOCI"]], check=True)
    (folder / "loci.exe").write_text("It is only moved into its place.")
    host = subprocess.check_output(["rustc", "--print", "host-tuple"], text=True).strip()
    binaries = [f"{host}={folder / 'loci'}", f"x86_64-pc-windows-gnu={folder / 'loci.exe'}"]
    subprocess.run([sys.executable, PACK, folder, "--url", "unset:", *binaries], check=True)
    return folder


@pytest.fixture
def serve():
    servers = []

    def serve(folder):
        handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
        servers.append(http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler))
        threading.Thread(target=servers[-1].serve_forever, daemon=True).start()
        return f"http://127.0.0.1:{servers[-1].server_port}"

    yield serve
    for server in servers:
        server.shutdown()


class User:
    def __init__(self, home):
        self.home = home
        (home / ".claude").mkdir(parents=True)
        folders = os.environ["PATH"].split(os.pathsep)
        kept = ("SYSTEMROOT", "COMSPEC", "PATHEXT", "DOTNET_ROOT")
        self.env = {name: os.environ[name] for name in kept if name in os.environ} | {
            "PATH": os.pathsep.join(it for it in folders if not shutil.which("cargo", path=it)),
            "HF_HUB_CACHE": str(MODELS),
            "HF_HUB_OFFLINE": "1",
            "LOCI_NOW": "2025-06-15T12:00:00Z",
            "TZ": "UTC",
        }
        for name in ("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "TMP"):
            self.env[name] = str(home)

    def run(self, *command, code=0, **env):
        done = subprocess.run(
            command,
            env=self.env | env,
            cwd=self.home,
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout + done.stderr

    def tries(self, *loci):
        assert "daylight saving" in self.run(*loci, "demo")
        assert "Loci is set up" in self.run(*loci, "setup", "--yes")
        wired = json.loads((self.home / ".claude.json").read_text())["mcpServers"]["loci"]
        assert Path(wired["command"]).name == PROGRAM
        self.run(*loci, "doctor")
        self.run(*loci, "no-such-command", code=2)


@pytest.fixture
def user(tmp_path):
    return User(tmp_path / "Zoë's home")


@unix
def test_the_shell_installer_installs_and_upgrades_under_a_running_server(dist, serve, user):
    install = functools.partial(user.run, "sh", dist / "install.sh", LOCI_DOWNLOAD_URL=serve(dist))
    assert "not on your PATH" in install()
    loci = user.home / ".local/bin/loci"
    user.tries(loci)
    assert ".TH loci" in (user.home / ".local/share/man/man1/loci.1").read_text()

    with subprocess.Popen([loci, "mcp"], env=user.env, stdin=subprocess.PIPE):
        install()
    assert os.listdir(loci.parent) == ["loci"]
    user.run(loci, "doctor")


@unix
def test_a_download_that_is_wrong_or_missing_installs_nothing(dist, serve, user, tmp_path):
    install = functools.partial(user.run, "sh", dist / "install.sh", code=1)
    assert "cannot download" in install(LOCI_DOWNLOAD_URL=serve(tmp_path))
    for archive in dist.glob("*.tar.gz"):
        (tmp_path / archive.name).write_text("Something else.")
    assert "wrong checksum" in install(LOCI_DOWNLOAD_URL=serve(tmp_path))
    assert os.listdir(user.home / ".local/bin") == []


@pytest.mark.skipif(not shutil.which(POWERSHELL), reason="LOCI_POWERSHELL names no program")
def test_the_powershell_installer_installs_and_checks_its_download(dist, serve, user, tmp_path):
    command = [
        POWERSHELL,
        "-NoProfile",
        "-ExecutionPolicy",
        "Bypass",
        "-File",
        dist / "install.ps1",
    ]
    install = functools.partial(user.run, *command, LOCI_PREFIX=str(user.home / "loci"))
    (tmp_path / "loci-x86_64-pc-windows-gnu.zip").write_text("Something else.")
    assert "checksum" in install(LOCI_DOWNLOAD_URL=serve(tmp_path), code=1)
    for _ in range(2):
        install(LOCI_DOWNLOAD_URL=serve(dist))
        assert os.listdir(user.home / "loci/bin") == ["loci.exe"]
    if IS_WINDOWS:
        user.tries(user.home / "loci/bin/loci.exe")


def test_the_npm_package_brings_the_binary_for_its_system(dist, serve, user, tmp_path):
    registry, tarballs = serve(tmp_path), serve(dist / "npm")
    for tarball in (dist / "npm").iterdir():
        about = json.loads(
            subprocess.check_output(["tar", "-xOf", tarball, "package/package.json"])
        )
        about["dist"] = {"tarball": f"{tarballs}/{tarball.name}"}
        listing = {"dist-tags": {"latest": about["version"]}, "versions": {about["version"]: about}}
        (tmp_path / about["name"]).write_text(json.dumps({"name": about["name"]} | listing))
    flags = ["--registry", registry, "--prefix", user.home, "--no-audit", "--no-update-notifier"]
    user.run(shutil.which("npm"), "install", "--global", "loci-memory", *flags)
    user.tries(user.home / ("loci.cmd" if IS_WINDOWS else "bin/loci"))


def test_the_wheel_carries_the_binary(dist, user):
    flags = ["--no-index", "--find-links", dist / "wheels", "--prefix", user.home]
    user.run(sys.executable, "-m", "pip", "install", "loci-memory", *flags)
    user.tries(user.home / ("Scripts" if IS_WINDOWS else "bin") / PROGRAM)
