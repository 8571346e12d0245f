from ..wires import Call
from .host import Host


class CopilotCli(Host):
    name = "copilot-cli"
    program = "copilot"
    hooks = ".copilot/hooks/loci.json"
    summary_request = "Please create a detailed summary"
    full_context = 127_000

    def configure(self):
        self.sandbox.write(".copilot/mcp-config.json", {"mcpServers": {}})
        self.env = {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PROVIDER_BASE_URL": f"{self.sandbox.model.url}/v1",
            "COPILOT_PROVIDER_API_KEY": "made-up",
            "COPILOT_PROVIDER_MAX_PROMPT_TOKENS": "128000",
            "COPILOT_MODEL": "scripted",
            # It unpacks itself there, which is too slow to do for each home.
            "COPILOT_CACHE_HOME": str(self.sandbox.folder.parent / "copilot-unpacked"),
        }

    def prompt(self, text, resume):
        return self.run(
            "--silent", "--allow-tool=shell", "--prompt", text, *["--continue"] * resume
        )

    def shell(self, line):
        return Call("bash", {"command": line, "description": "Look"})

    def loci(self, tool, **arguments):
        return [Call(f"loci-{tool}", arguments)]

    def delegate(self, task):
        agent = {"name": "count", "description": "Count", "agent_type": "general-purpose"}
        return [Call("task", {**agent, "prompt": task, "mode": "sync"})]
