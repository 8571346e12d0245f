from ..wires import Call
from .host import Host

SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    # With none named, a router asks the model which to use.
    "model": {"name": "gemini-2.5-pro"},
}

POLICY = """\
[[rule]]
toolName = ["run_shell_command", "invoke_agent"]
decision = "allow"
priority = 100
"""


class GeminiCli(Host):
    name = "gemini-cli"
    program = "gemini"
    hooks = ".gemini/settings.json"
    summary_request = "<state_snapshot>"
    full_context = 900_000
    # Headless, it glues what `session-start` says to the prompt, so Loci may wait for that.
    waking_events = ("session-start", "prompt")
    # It has no hook for subagents, which are saved with the turn.
    subagent_event = "stop"
    # It cuts the history only at a prompt.
    compacts_first_turn = False

    def configure(self):
        self.sandbox.write(".gemini/settings.json", SETTINGS)
        self.sandbox.write(".gemini/policies/shell.toml", POLICY)
        self.env = {
            "GOOGLE_GEMINI_BASE_URL": self.sandbox.model.url,
            "GEMINI_API_KEY": "made-up",
            # It would start itself a second time, only to have a larger heap.
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }

    def trust(self):
        trusted = {str(self.sandbox.project): "TRUST_FOLDER"}
        self.sandbox.write(".gemini/trustedFolders.json", trusted)

    def prompt(self, text, resume):
        return self.run("--prompt", text, *["--resume", "latest"] * resume)

    def shell(self, line):
        return Call("run_shell_command", {"command": line})

    def loci(self, tool, **arguments):
        return [Call(f"mcp_loci_{tool}", arguments)]

    def delegate(self, task):
        return [Call("invoke_agent", {"agent_name": "generalist", "prompt": task})]

    def report(self, text):
        return Call("complete_task", {"result": {"response": text}})
