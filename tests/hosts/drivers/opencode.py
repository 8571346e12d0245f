from ..wires import Call
from .host import Host

# In the binary's place, it keeps some hooks from running and passes the rest on.
FILTER = """\
#!/bin/sh
case "$1 $2" in {patterns}) exit 0 ;; esac
exec "$0.whole" "$@"
"""


class OpenCode(Host):
    name = "opencode"
    program = "opencode"
    summary_request = "Create a new anchored summary"
    full_context = 127_000

    def configure(self):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.sandbox.model.url}/v1", "apiKey": "made-up"},
            "models": {"scripted": {"limit": {"context": 128_000, "output": 4096}}},
        }
        settings = {
            "$schema": "https://opencode.ai/config.json",
            "model": "mock/scripted",
            "provider": {"mock": provider},
            # Otherwise a call that nobody is there to allow ends the turn.
            "experimental": {"continue_loop_on_deny": True},
        }
        self.sandbox.write(".config/opencode/opencode.json", settings)
        unwanted = ["AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "MODELS_FETCH", "SHARE"]
        self.env = {f"OPENCODE_DISABLE_{feature}": "1" for feature in unwanted}
        # With any plugin, it first tries for over a minute to install a package of types.
        self.env["npm_config_offline"] = "true"

    def unwire(self, events):
        """Its hooks are one program, with no entries to take out."""
        binary = self.sandbox.binary
        binary.rename(binary.with_suffix(".whole"))
        binary.write_text(FILTER.format(patterns="|".join(f"'hook {it}'" for it in events)))
        binary.chmod(0o755)

    def prompt(self, text, resume):
        # As an argument it would be kept in quotation marks.
        return self.run("run", *["--continue"] * resume, input=text)

    def shell(self, line):
        return Call("bash", {"command": line, "description": "Look"})

    def loci(self, tool, **arguments):
        return [Call(f"loci_{tool}", arguments)]

    def delegate(self, task):
        return [Call("task", {"description": "Count", "prompt": task, "subagent_type": "general"})]
