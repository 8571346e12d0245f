"""One driver for each host."""

from .claude_code import ClaudeCode
from .claude_plugin import ClaudePlugin
from .codex import Codex
from .copilot_cli import CopilotCli
from .gemini_cli import GeminiCli
from .opencode import OpenCode

# Each hands over to the next in one home, so Claude Code and its plugin are kept apart.
HOSTS = {
    "claude-code": ClaudeCode,
    "codex": Codex,
    "plugin": ClaudePlugin,
    "gemini-cli": GeminiCli,
    "opencode": OpenCode,
    "copilot-cli": CopilotCli,
}
