"""A sealed home to run Loci in. LOCI names the binary to test."""

import json
import os
import subprocess

import pytest


class Home:
    def __init__(self, folder):
        self.folder = folder
        self.servers = []
        self.env = {
            "HOME": str(folder),
            "LOCI_PALACE": str(folder / "palace"),
            "LOCI_NOW": "2025-06-15T12:00:00Z",
            "TZ": "UTC",
            "HF_HUB_OFFLINE": "1",
            "CLAUDE_PROJECT_DIR": "/gone/ferry",
        }

    def run(self, *args, input=None):
        command = [os.environ["LOCI"], *args]
        done = subprocess.run(
            command,
            env=self.env,
            cwd=self.folder,
            input=input,
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def json(self, *args):
        return json.loads(self.run("--json", *args))

    def write(self, name, records):
        (self.folder / name).write_text("".join(json.dumps(record) + "\n" for record in records))
        return str(self.folder / name)

    def serve(self, port=0):
        """Starts `loci serve`, and returns its link."""
        command = [os.environ["LOCI"], "serve", "--port", str(port), "--no-open"]
        self.servers.append(
            subprocess.Popen(command, env=self.env, stdout=subprocess.PIPE, text=True)
        )
        return self.servers[-1].stdout.readline().strip()

    def stop_serving(self):
        while self.servers:
            server = self.servers.pop()
            server.kill()
            server.communicate()


@pytest.fixture
def home(tmp_path):
    home = Home(tmp_path)
    yield home
    home.stop_serving()
