"""Made-up palaces, and the steps that many tests take."""

import json
import subprocess

from playwright.sync_api import expect

VIEWS = ["Map", "Search", "Threads", "Facts", "Diaries", "Todos", "Activity", "Tidy"]
UNTIDY = ["The limit is 100", "The limit is 500", "We switched from npm to pnpm."]


def session(*messages, name="s", hour="2025-03-01T10", **more):
    """A Claude Code transcript, from each message's role and content."""
    return [
        {
            "type": role,
            "uuid": f"{name}{more.get('agentId', '')}-{number}",
            "sessionId": name,
            "timestamp": f"{hour}:{number // 60:02}:{number % 60:02}Z",
            "cwd": "/gone/ferry",
            "message": {"role": role, "content": content},
        }
        | more
        for number, (role, content) in enumerate(messages)
    ]


def reply(text):
    return ("assistant", [{"type": "text", "text": text}])


def tool(name, output, **given):
    key = f"call-{abs(hash(json.dumps(given)))}"
    return [
        ("assistant", [{"type": "tool_use", "id": key, "name": name, "input": given}]),
        ("user", [{"type": "tool_result", "tool_use_id": key, "content": output}]),
    ]


def edit(path, old, new):
    return tool(
        "Edit", "The file has been updated.", file_path=path, old_string=old, new_string=new
    )


def furnish(home):
    transcript = session(
        ("user", "Où est le café? Which berth does the night boat use?"),
        *tool("Bash", "ebb at nine", command="make tides"),
        reply("## Berths\n\nThe **north** berth.\n\n```sh\nmoor --north\n```"),
        ("user", "A walrus took the gangway."),
    )
    home.run("mine", home.write("s.jsonl", transcript), "--room", "berths", "--no-embed")
    note = home.json("add", "The ferry burns diesel.", "--wing", "tram", "--room", "berths")["id"]
    home.run("kg", "add", "Ferry", "runs_on", "diesel", "--from", "2020", "--evidence", note)
    home.run("kg", "supersede", "Ferry", "runs_on", "diesel", "batteries", "--at", "2024")


def build_project(home):
    """Two weeks of work on `ferry`."""
    first = session(
        ("user", "Please make the fares expire after thirty minutes."),
        *tool("Bash", "added 1 package", command="npm install left-pad"),
        *edit("/gone/ferry/src/fares.js", "const LIFE = 10;", "const LIFE = 30;"),
        reply("I have added a cron job that sweeps the old fares."),
        ("user", "No, use a queue instead of a cron job."),
        *tool(
            "Bash", "[main 1a2b3c4] Expire the fares\n 1 file changed", command="git commit -am x"
        ),
        reply("A queue sweeps them now."),
        ("user", "From now on, never push straight to main."),
        reply("Understood."),
        name="first",
        hour="2025-03-04T10",
        gitBranch="main",
    )
    helper = session(
        ("user", "Count the berths in the harbour."),
        reply("There are nine."),
        name="first",
        hour="2025-03-04T10",
        isSidechain=True,
        agentId="counter",
    )
    second = session(
        ("user", "Please write the timetable exporter for the kiosks."),
        *tool("Bash", "removed 1 package", command="npm uninstall left-pad"),
        *tool("Bash", "added 1 package", command="npm install dayjs"),
        reply("The exporter needs a format first."),
        ("user", "Leave the exporter for later."),
        reply("I have left it."),
        ("user", "Actually, from now on you may push straight to main."),
        reply("Noted."),
        name="second",
        hour="2025-03-12T10",
        gitBranch="main",
    )
    (home.folder / "work/first/subagents").mkdir(parents=True)
    home.write("work/first.jsonl", first)
    home.write("work/first/subagents/agent-counter.jsonl", helper)
    home.write("work/second.jsonl", second)
    home.run("mine", "work", "--no-embed")


def add_notes(home, count, **fields):
    """The first is the oldest."""
    note = {
        "type": "drawer",
        "voice": "note",
        "memory": "semantic",
        "wing": "ferry",
        "room": "notes",
    }
    lines = [
        note
        | {
            "id": f"{number + 1:04x}".ljust(32, "0"),
            "said_at": f"2025-01-01T{number // 60:02}:{number % 60:02}:30Z",
            "text": f"Rope number {number}.",
        }
        | {name: value(number) if callable(value) else value for name, value in fields.items()}
        for number in range(count)
    ]
    home.run("import", "loci", home.write("notes.jsonl", lines), "--partial", "--no-embed")


def git(home, folder, *args):
    command = ["git", "-c", "user.name=Pilot", "-c", "user.email=pilot@example.invalid", *args]
    subprocess.run(command, cwd=folder, env=home.env, check=True, capture_output=True)


def save_by_hook(home, transcript):
    event = {
        "session_id": "s",
        "transcript_path": home.write("s.jsonl", transcript),
        "cwd": "/gone/ferry",
    }
    home.run("hook", "stop", input=json.dumps(event))


def visit(page, view):
    page.locator("#nav").get_by_role("link", name=view).click()
    expect(page.locator("#nav [aria-current]")).to_have_text(view)


def go(page, steps):
    """Back or Forward. In Firefox, Playwright's own may miss that the page has changed."""
    script = """steps => new Promise(arrived => {
        addEventListener("popstate", () => setTimeout(arrived), { once: true });
        history.go(steps);
    })"""
    page.evaluate(script, steps)


def open_tab(page, tab):
    page.locator(".tabs").get_by_role("link", name=tab).click()
    expect(page.locator(".tabs [aria-current]")).to_have_text(tab)


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def expect_toast(page, words):
    expect(page.locator("#toast")).to_contain_text(words)
