from ..wires import Call
from .host import Host


class ClaudeCode(Host):
    name = "claude-code"
    program = "claude"
    hooks = ".claude/settings.json"
    summary_request = "create a detailed summary of the conversation"
    full_context = 990_000
    tool_prefix = "mcp__loci__"

    def configure(self):
        self.sandbox.write(".claude/settings.json", {"permissions": {"allow": ["Bash"]}})
        self.env = {
            "ANTHROPIC_BASE_URL": self.sandbox.model.url,
            "ANTHROPIC_API_KEY": "made-up",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

    def prompt(self, text, resume):
        return self.run("--print", text, *["--continue"] * resume)

    def shell(self, line):
        return Call("Bash", {"command": line})

    def loci(self, tool, **arguments):
        # A server's tools are only named until the model asks for them.
        name = self.tool_prefix + tool
        return [Call("ToolSearch", {"query": f"select:{name}"}), Call(name, arguments)]

    def delegate(self, task):
        return [Call("Agent", {"description": "Count", "prompt": task, "run_in_background": False})]
