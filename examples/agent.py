"""An agent that remembers. Run `python agent.py WING`, and type a prompt on each line."""

import asyncio
import json
import os
import subprocess
import sys
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

from mcp import Client, StdioServerParameters
from mcp.types import Implementation

Reply = Callable[[str, str, str], Awaitable[str]]


def save(chat: Path, wing: str, role: str, content: str) -> None:
    """Appends a message to the conversation's file. Loci files only what is new in it."""
    message = {"role": role, "content": content, "timestamp": datetime.now(UTC).isoformat()}
    chat.parent.mkdir(mode=0o700, exist_ok=True)
    with chat.open("a", encoding="utf-8") as file:
        file.write(json.dumps(message) + "\n")
    subprocess.run(["loci", "mine", chat, "--wing", wing], check=True, stdout=subprocess.DEVNULL)


async def converse(wing: str, reply: Reply) -> None:
    chat = Path.home() / "agent-chats" / f"{uuid4()}.jsonl"
    # Without `env`, the SDK would keep LOCI_PALACE and HF_HOME from the server.
    server = StdioServerParameters(command="loci", args=["mcp"], env=dict(os.environ))
    async with Client(server, client_info=Implementation(name="my-agent", version="1.0.0")) as loci:

        async def call(tool: str, **arguments: object) -> str:
            result = await loci.call_tool(tool, {"wing": wing, **arguments})
            text = "\n".join(part.text for part in result.content if part.type == "text")
            if result.is_error:
                raise RuntimeError(text)
            return text

        wake_up = await call("status", wake_up=True)
        for line in sys.stdin:
            prompt = line.rstrip("\r\n")
            if prompt.startswith("/note "):
                print(await call("remember", text=prompt.removeprefix("/note ")))
            elif prompt.strip():
                # Before saving, or the prompt would find itself.
                recalled = await call("search", query=prompt, limit=3)
                await asyncio.to_thread(save, chat, wing, "user", prompt)
                answer = await reply(wake_up, recalled, prompt)
                await asyncio.to_thread(save, chat, wing, "assistant", answer)
                print(answer)


async def echo(wake_up: str, recalled: str, prompt: str) -> str:
    """Call your model here. This only shows what it would be given."""
    print(f"WAKE-UP\n{wake_up}\nRECALLED\n{recalled}\nREPLY")
    return f"I heard {len(prompt.split())} words."


if __name__ == "__main__":
    asyncio.run(converse(sys.argv[1] if len(sys.argv) > 1 else "my-agent", echo))
