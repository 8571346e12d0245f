"""Calls every tool through the official MCP client."""

import asyncio
import os
import re
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client


def first_id(text):
    return re.search(r"\[([0-9a-f]{10})\]", text).group(1)


def an_edit():
    edit = {"file_path": "/gone/ferry/src/fares.rs", "old_string": "a", "new_string": "b"}
    messages = [
        ("user", "Round every fare down to whole tens."),
        ("assistant", [{"type": "tool_use", "id": "call", "name": "Edit", "input": edit}]),
        ("user", [{"type": "tool_result", "tool_use_id": "call", "content": "Done."}]),
    ]
    common = {"sessionId": "one", "cwd": "/gone/ferry", "timestamp": "2025-03-01T10:00:00Z"}
    return [
        {**common, "uuid": str(nth), "type": role, "message": {"role": role, "content": content}}
        for nth, (role, content) in enumerate(messages)
    ]


async def call_every_tool(client):
    uncalled = {tool.name for tool in (await client.list_tools()).tools}

    async def call(tool, **arguments):
        result = await client.call_tool(tool, arguments)
        assert not result.is_error, result
        uncalled.discard(tool)
        return result.content[0].text

    filed = await call("remember", text="We moved the api to Postgres.", room="storage")
    assert "ferry/storage" in filed
    note = first_id(filed)
    await call("remember", text="Backups run nightly.", wing="harbour", room="backups")
    rule = first_id(await call("remember", text="Never deploy on a Friday."))
    await call("remember", text="Never deploy after noon.", replaces=rule)
    assert first_id(await call("search", query="postgres")) == note
    assert f"> [{note}]" in await call("timeline", id=note)
    assert "\nWe moved the api to Postgres.\n" in await call("read", ids=[note])

    api = {"subject": "api", "predicate": "uses"}
    await call("record_fact", **api, object="MySQL", at="2024")
    replaced = await call(
        "record_fact", **api, object="Postgres", replaces="MySQL", evidence=[note]
    )
    assert "Ended: api uses MySQL" in replaced
    now = await call("facts", entity="api")
    assert f"api uses Postgres (since 2025-06-15 12:00) [{note}]" in now
    assert "MySQL" not in now
    assert "api uses MySQL" in await call("facts", entity="api", as_of="2024-06")

    await call("diary_write", text="Finished the move.", agent="reviewer")
    assert "Finished the move." in await call("diary_read", agent="reviewer")

    todo = first_id(await call("update_todos", add=["Drop the old tables"]))
    assert "Drop the old tables" in await call("todos")
    await call("update_todos", done=[todo])
    assert await call("todos") == "Nothing to do."

    ends = {"from": "ferry/storage", "to": "harbour/backups"}
    tunnel = first_id(await call("edit_tunnel", **ends, label="one disk"))
    assert "harbour/backups" in await call("tunnels", **{"from": "ferry/storage"})
    await call("edit_tunnel", remove=tunnel)
    assert await call("tunnels") == "No tunnels."

    assert "Wing harbour (1): backups (1)" in await call("status")
    briefing = await call("status", wake_up=True)
    assert "Finished the move." in briefing
    assert "after noon" in briefing
    assert "Friday" not in briefing

    assert "Round every fare" in await call("why", path="src/fares.rs")
    assert "Round every fare" in await call("resume")
    assert "Round every fare" in await call("log")

    await call("forget", id=note)
    assert (await client.call_tool("read", {"ids": [note]})).is_error
    assert not uncalled


@asynccontextmanager
async def over_stdio(home):
    yield StdioServerParameters(command=os.environ["LOCI"], args=["mcp"], env=home.env)


@asynccontextmanager
async def over_http(home):
    origin, token = home.serve().split("/?token=")
    headers = {"Authorization": f"Bearer {token}"}
    async with httpx2.AsyncClient(headers=headers, trust_env=False) as http:
        yield streamable_http_client(f"{origin}/mcp", http_client=http)


@pytest.mark.parametrize("connect", [over_stdio, over_http])
@pytest.mark.parametrize(("mode", "version"), [("legacy", "2025-11-25"), ("auto", "2026-07-28")])
def test_every_tool(home, connect, mode, version):
    home.run("mine", home.write("one.jsonl", an_edit()), "--no-embed")

    async def session():
        async with connect(home) as server, Client(server, mode=mode) as client:
            assert client.protocol_version == version
            assert "Search it before" in client.instructions
            await call_every_tool(client)

    asyncio.run(session())
