import itertools
import json
from contextlib import contextmanager
from subprocess import DEVNULL, PIPE

from ..wires import Call
from .host import Host

CONFIG = """\
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false

[features]
plugins = false
apps = false

[model_providers.mock]
name = "Mock"
base_url = "{url}/v1"
env_key = "MOCK_API_KEY"
"""


class Codex(Host):
    name = "codex"
    program = "codex"
    hooks = ".codex/hooks.json"
    summary_request = "CONTEXT CHECKPOINT COMPACTION"
    full_context = 990_000
    # It is kept as the API encrypted it.
    shows_task = False

    def configure(self):
        self.sandbox.write(".codex/config.toml", CONFIG.format(url=self.sandbox.model.url))
        self.env = {"MOCK_API_KEY": "made-up"}

    def trust(self):
        """Makes the requests that `/hooks` makes."""
        with self.app_server() as ask:
            ask("initialize", clientInfo={"name": "tests", "version": "1"})
            [listed] = ask("hooks/list", cwds=[str(self.sandbox.project)])["data"]
            state = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in listed["hooks"]}
            edit = {"keyPath": "hooks.state", "value": state, "mergeStrategy": "upsert"}
            ask("config/batchWrite", edits=[edit])

    def prompt(self, text, resume):
        return self.run("exec", *["resume", "--last"] * resume, text)

    def shell(self, line):
        return script("exec_command", {"cmd": line})

    def loci(self, tool, **arguments):
        return [script(f"mcp__loci__{tool}", arguments)]

    def delegate(self, task):
        spawn = {"task_name": "count", "message": task, "fork_turns": "none"}
        return [
            Call("spawn_agent", spawn, namespace="collaboration"),
            Call("wait_agent", {"timeout_ms": 240_000}, namespace="collaboration"),
        ]

    @contextmanager
    def app_server(self):
        ids = itertools.count()

        def ask(method, **params):
            id = next(ids)
            request = {"id": id, "method": method, "params": params}
            print(json.dumps(request), file=server.stdin, flush=True)
            answer = next(it for it in map(json.loads, server.stdout) if it.get("id") == id)
            assert "error" not in answer
            return answer["result"]

        streams = {"stdin": PIPE, "stdout": PIPE, "stderr": DEVNULL}
        with self.sandbox.start(self.path, "app-server", env=self.env, **streams) as server:
            yield ask


def script(tool, arguments):
    """The default model is offered its tools only as functions to call from JavaScript."""
    return Call("exec", f"text(await tools.{tool}({json.dumps(arguments)}))")
