"""A sealed home, with a project, a copy of Loci, its palace and a model to talk to."""

import fcntl
import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from .model import Model

# Only against a hang: nothing is timed.
PATIENCE = 240


def model_cache():
    """The variables that lead to the embedding model, which is too large to fetch for each home."""
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
    inherited = {name: value for name, value in os.environ.items() if name.startswith("HF_")}
    return {"HF_HOME": str(cache / "huggingface"), **inherited}


class Sandbox:
    def __init__(self, folder, binary):
        self.folder = folder
        self.home = folder / "home"
        self.project = self.home / "ferry"
        self.palace = self.home / ".local/share/loci"
        # A name that every hook's command has to quote.
        self.binary = folder / "my værktøj" / "loci"
        self.model = Model(folder / "requests")
        tools = folder / "tools"
        for made in [self.project, self.binary.parent, tools, folder / "tmp"]:
            made.mkdir(parents=True)
        # Loci would see through a symbolic link.
        self.binary.hardlink_to(binary)
        # Not their folders, in which there may be another Loci or another host.
        for name in ["node", "git"]:
            (tools / name).symlink_to(shutil.which(name))
        self.env = {
            "HOME": str(self.home),
            "TMPDIR": str(folder / "tmp"),
            "PATH": f"{tools}:{os.defpath}",
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "TZ": "UTC",
            "HTTP_PROXY": self.model.url,
            "HTTPS_PROXY": self.model.url,
            "NO_PROXY": "127.0.0.1,localhost",
            **model_cache(),
            "HF_HUB_OFFLINE": "1",
        }
        self.run("git", "init", "--quiet")

    def start(self, *command, env=None, **streams):
        env = self.env | (env or {})
        return subprocess.Popen(
            command, cwd=self.project, env=env, text=True, start_new_session=True, **streams
        )

    def run(self, *command, env=None, input=""):
        # Files and not pipes, which a child that outlives the command would keep open.
        with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
            process = self.start(*command, env=env, stdin=subprocess.PIPE, stdout=out, stderr=err)
            try:
                process.communicate(input, PATIENCE)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
            out.seek(0)
            err.seek(0)
            printed, complaints = out.read(), err.read()
        # Shown if the test fails.
        print(f"$ {' '.join(map(str, command))}\n{complaints}", end="")
        assert process.returncode == 0, f"{printed}\n{complaints}"
        return printed

    def loci(self, *args):
        return json.loads(self.run(self.binary, "--json", *args))

    def drawers(self):
        return self.loci("list")["drawers"]

    def settled_drawers(self):
        self.settle()
        return self.drawers()

    def settle(self):
        """Waits until the worker has taken every job and left."""
        deadline = time.monotonic() + PATIENCE
        # The lock last, or a worker that is just starting would find it taken.
        while self.has_jobs() or any(map(is_locked, self.hook_state("worker.lock"))):
            assert time.monotonic() < deadline, "the worker never left"
            time.sleep(0.1)

    def has_jobs(self):
        return any('"is_wanted":true' in read_if_there(memo) for memo in self.hook_state("*"))

    def hook_state(self, pattern):
        """It lies in the palace, or among the user's state if the palace cannot be written."""
        return self.home.glob(f".local/*/loci/**/hooks/{pattern}")

    def is_locis(self, path):
        return any(map(path.is_relative_to, self.home.glob(".local/*/loci")))

    def close(self):
        self.settle()
        self.model.close()

    def write(self, name, content):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content, indent=2))


def read_if_there(path):
    try:
        return path.read_text()
    except OSError:
        return ""


def is_locked(path):
    with path.open() as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False
