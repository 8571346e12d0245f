import json
import shutil
from pathlib import Path

from .claude_code import ClaudeCode

REPOSITORY = Path(__file__).parents[3]


class ClaudePlugin(ClaudeCode):
    """Claude Code, given Loci by the plugin and not by `loci setup`."""

    hooks = "marketplace/plugin/hooks/hooks.json"
    is_a_plugin = True
    tool_prefix = "mcp__plugin_loci_loci__"

    def configure(self):
        super().configure()
        self.env["PATH"] = f"{self.sandbox.binary.parent}:{self.sandbox.env['PATH']}"
        for part in [".claude-plugin", "plugin"]:
            shutil.copytree(REPOSITORY / part, self.sandbox.home / "marketplace" / part)

    def install(self):
        self.run("plugin", "marketplace", "add", self.sandbox.home / "marketplace")
        self.run("plugin", "install", "loci@loci")

    def uninstall(self):
        self.run("plugin", "uninstall", "loci@loci")
        self.run("plugin", "marketplace", "remove", "loci")

    def settings(self):
        """Claude Code keeps a cache, and leaves the tables that it has emptied."""
        settings = json.loads((self.sandbox.home / ".claude/settings.json").read_text())
        return {key: value for key, value in settings.items() if value}
