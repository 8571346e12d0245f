"""The main paths through the web app."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect
from story import VIEWS, furnish, go, open_tab, press, session, visit


def test_from_search_to_thread_by_keyboard(home, page):
    furnish(home)
    page.goto(home.serve())
    expect(page.locator(".building")).to_have_count(2)
    assert "token" not in page.url
    page.keyboard.press("/")
    expect(page.locator("#query")).to_be_focused()
    page.keyboard.type("night boat")
    expect(page.locator(".hit").first.locator("mark")).to_have_text(["night", "boat"])
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")

    expect(page.locator(".drawer.target")).to_contain_text("Which berth")
    expect(page.locator(".drawer.target")).to_be_focused()
    expect(page.locator(".prose strong")).to_have_text("north")
    expect(page.locator(".prose pre")).to_have_text("moor --north")
    expect(page.get_by_text("ebb at nine")).to_have_count(0)
    page.locator("summary", has_text="Bash").press("Enter")
    expect(page.get_by_text("ebb at nine")).to_be_visible()

    page.reload()
    expect(page.locator(".drawer.target")).to_contain_text("Which berth")
    go(page, -1)
    expect(page.locator("#query")).to_have_value("night boat")


def test_filters_and_superseded_marks(home, page):
    furnish(home)
    page.goto(home.serve() + "#/search?q=diesel")
    expect(page.locator(".hit")).to_contain_text(["superseded"])
    expect(page.locator(".hit .notice")).to_contain_text("replaced by batteries")
    page.get_by_label("wing").select_option("ferry")
    expect(page.get_by_text("Nothing found")).to_be_visible()


def test_a_search_tells_of_a_typo_and_of_later_words(home, page):
    home.run("add", "The gangway timeout is 30 s", "--wing", "ferry", "--at", "2025-01-10")
    home.run("add", "Changed the gangway timeout to 5 s", "--wing", "ferry", "--at", "2025-03-10")
    page.goto(home.serve() + "#/search?q=gangwya timeout")
    expect(page.get_by_text("was searched instead")).to_be_visible()
    expect(page.locator(".hit .notice")).to_contain_text("Taken up again")


def test_the_map_leads_into_rooms_and_through_tunnels(home, page):
    furnish(home)
    page.goto(home.serve())
    expect(page.locator(".ways path.named")).to_have_count(1)
    page.locator("[data-wing=ferry] .room").click()
    page.get_by_role("link", name="tram / berths").click()
    expect(page.locator(".drawer")).to_contain_text(["burns diesel"])


def test_the_slider_crosses_a_changeover(home, page):
    furnish(home)
    page.goto(home.serve() + "#/facts?entity=ferry")
    holding = page.locator("[data-holds=true] .fact")
    expect(holding).to_have_text(["Ferry runs on batteries"])
    page.get_by_role("slider").fill("500")
    expect(page.locator("output")).to_contain_text("2022")
    expect(holding).to_have_text(["Ferry runs on diesel"])
    expect(page.locator(".web .past")).to_contain_text(["batteries"])
    page.get_by_role("slider").press("Home")
    expect(holding).to_have_count(0)

    page.get_by_text("Evidence: 1 drawer").click()
    expect(page.locator(".evidence")).to_contain_text("burns diesel")
    page.get_by_role("link", name="Read it there").click()
    expect(page.locator(".drawer")).to_contain_text("burns diesel")


def test_ending_a_fact(home, page):
    furnish(home)
    page.goto(home.serve() + "#/facts?entity=Ferry")
    page.get_by_role("button", name="End").click()
    page.get_by_label("When it stopped").fill("2025-03-01")
    page.keyboard.press("Enter")
    expect(page.get_by_text("1 Jan 2024 to 1 Mar 2025", exact=False).last).to_be_visible()
    assert home.json("kg", "query", "Ferry")["facts"] == []


def test_pinning_moving_and_forgetting(home, page):
    furnish(home)
    page.goto(home.serve() + "#/search?q=walrus")
    page.locator(".passage").click()
    drawer = page.locator(".drawer", has_text="walrus")
    drawer.get_by_role("button", name="Pin").click()
    expect(drawer).to_contain_text("pinned")
    drawer.get_by_role("button", name="Move").click()
    page.get_by_label("Room", exact=True).fill("wildlife")
    page.keyboard.press("Enter")
    expect(drawer).to_contain_text("ferry / wildlife")
    assert len(home.json("list", "--pinned", "--room", "wildlife")["drawers"]) == 1

    drawer.get_by_role("button", name="Forget").click()
    expect(page.get_by_role("button", name="Cancel")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("dialog")).to_have_count(0)
    assert "walrus" in home.run("export")
    drawer.get_by_role("button", name="Forget").click()
    page.get_by_role("button", name="Forget for good").click()
    expect(drawer).to_have_count(0)
    assert "walrus" not in home.run("export")


def test_pages_follow_what_is_written(home, page):
    page.goto(home.serve() + "#/activity")
    expect(page.locator("#health")).to_have_text("No hook has saved yet")
    path = home.write("s.jsonl", session(("user", "Which berth does the night boat use?")))
    event = {"session_id": "s", "transcript_path": path, "cwd": "/gone/ferry"}
    home.run("hook", "stop", input=json.dumps(event))
    expect(page.locator("#health")).to_have_text("Saved just now")
    expect(page.locator("a.line")).to_contain_text(["night boat"])

    visit(page, "Diaries")
    home.run("diary", "write", "pilot", "Fog all morning.")
    expect(page.locator(".drawer")).to_contain_text(["Fog all morning."])
    visit(page, "Todos")
    home.run("todo", "add", "Paint the hull", "--wing", "ferry")
    expect(page.get_by_role("checkbox", name="Paint the hull")).to_be_visible()


def test_tidying(home, page):
    for text in ["The limit is 100", "The limit is 500", "We switched from npm to pnpm."]:
        home.run("add", text, "--wing", "ferry")
    page.goto(home.serve() + "#/tidy")
    expect(page.locator("main h2")).to_have_text(["Conflicts", "Facts from plain statements"])
    page.get_by_role("button", name="Reject").first.click()
    page.get_by_role("button", name="Accept").last.click()
    expect(page.get_by_text("0 to review · 1 accepted")).to_be_visible()
    assert [it["decision"] for it in home.json("tidy")["suggestions"]] == ["rejected", "accepted"]
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_text("Nothing to tidy")).to_be_visible()
    assert home.json("status")["facts"] == 1
    press(page, "Undo the last")
    press(page, "Undo it")
    expect(page.locator("main h2")).to_have_text(["Facts from plain statements"])
    assert home.json("status")["facts"] == 0


def test_every_empty_view_says_what_to_do(home, page):
    page.goto(home.serve())
    for view in VIEWS:
        visit(page, view)
        expect(page.locator(".empty p")).not_to_be_empty()


def test_the_theme_is_remembered(home, page):
    page.goto(home.serve())
    expect(page.locator("body")).to_have_css("background-color", "rgb(247, 243, 234)")
    press(page, "Dark theme")
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(22, 21, 18)")


def test_stored_markup_stays_text(home, page):
    name = '"><img src=//example.invalid/a onerror=alert(1)><script>alert(2)</script>'
    text = f"trap {name}\n\n<svg onload=alert(3)>\n\n[a](javascript:alert(4)) ![b](https://example.invalid/b.png) <javascript:alert(5)>"
    home.run("mine", home.write("s.jsonl", session(("user", text))), "--wing", name, "--room", name)
    note = home.json("add", text, "--wing", name, "--room", name, "--author", name, "--pin")["id"]
    home.run("add", text.upper(), "--wing", name, "--room", name, "--author", name)
    home.run("add", name, "--wing", name, "--room", "other")
    home.run("tunnel", "add", f"{name}/{name}", f"{name}/other", "--label", name)
    home.run("kg", "add", name, name, "javascript:alert(6)", "--evidence", note)
    home.run("diary", "write", name, text)
    home.run("todo", "add", name, "--wing", name)
    page.goto(home.serve())

    def check():
        expect(page.locator("main")).to_contain_text("<script>alert(2)</script>")
        expect(page.locator("main").locator("script, img, [onerror], [onload]")).to_have_count(0)
        expect(page.locator("main a:not([href^='#/'])")).to_have_count(0)

    for view in VIEWS:
        visit(page, view)
        if view == "Search":
            page.keyboard.type("trap")
            expect(page.locator(".hit").first).to_be_visible()
        check()
    visit(page, "Map")
    page.locator("a.roof[title*=script]").click()
    for tab in ["Decisions", "Dependencies", "Open work", "Log", "Files", "Rooms", "Overview"]:
        open_tab(page, tab)
        check()
    for link in [".room[title*=script]", "a.line"]:
        page.locator(link).click()
        expect(page.locator(link)).to_have_count(0)
        check()
    page.get_by_role("button", name="Forget").click()
    expect(page.locator("dialog")).to_contain_text("<script>")


def test_a_large_palace_makes_no_large_page(home, page):
    def place(wing):
        return {"wing": f"wing-{wing}", "room": "deploys", "said_at": "2025-01-01T00:00:00Z"}

    note = {"type": "drawer", "voice": "note", "memory": "semantic", "text": "A note"}
    fact = {
        "type": "assertion",
        "subject": "hub",
        "predicate": "links",
        "clock": "1",
        "origin": "1",
    }
    lines = [note | place(wing) | {"id": f"{wing:032x}"} for wing in range(500)]
    for number in range(2000):
        start = f"{2000 + number % 25}-01-01T00:00:00Z"
        own = {"id": f"f{number:031x}", "object": f"spoke {number}", "valid_from": start}
        lines.append(fact | own | {"recorded_at": start})
    home.run("import", "loci", home.write("export.jsonl", lines), "--partial", "--no-embed")
    chat = [{"role": "user", "content": f"message {number}"} for number in range(3000)]
    home.run("mine", home.write("long.jsonl", chat), "--wing", "long", "--no-embed")

    page.goto(home.serve())
    expect(page.locator(".building")).to_have_count(36)
    page.get_by_label("Find a wing").fill("wing-499")
    expect(page.locator(".roof b")).to_have_text(["wing-499"])
    visit(page, "Threads")
    page.locator("a.line").click()
    page.get_by_role("link", name="Go to the end").click()
    expect(page.locator(".drawer").last).to_contain_text("message 2999")
    expect(page.locator(".drawer")).to_have_count(200)
    visit(page, "Facts")
    expect(page.locator(".slider")).to_contain_text("2,000 facts of 2,000 held")
    page.get_by_role("slider").fill("60")
    expect(page.locator(".slider")).to_contain_text(re.compile(r"\D80 facts of 2,000 held"))


def test_a_write_leaves_the_reader_in_their_place(home, page):
    for number in range(25):
        home.run(
            "diary", "write", "pilot", f"Entry {number}. " + "fog " * 5000 * (number == 9) + "end"
        )
    page.goto(home.serve() + "#/diaries")
    long = page.locator(".drawer", has_text="Entry 9.")
    long.get_by_role("button", name="Show the rest").click()
    expect(long).to_contain_text("fog end")
    long.get_by_role("button", name="Pin").focus()
    top = long.bounding_box()["y"]
    home.run("diary", "write", "pilot", "A late entry.")
    expect(page.locator(".drawer")).to_have_count(26)
    expect(long).to_contain_text("fog end")
    expect(long.get_by_role("button", name="Pin")).to_be_focused()
    assert long.bounding_box()["y"] == pytest.approx(top, abs=2)

    link = page.locator(".drawer", has_text="Entry 12.").locator("a.id")
    link.click()
    expect(page.locator(".drawer")).to_have_count(1)
    go(page, -1)
    expect(link).to_be_in_viewport()


def test_apply_carries_out_nothing_that_was_not_seen_as_accepted(home, page):
    for text in ["The limit is 100", "The limit is 500", "We switched from npm to pnpm."]:
        home.run("add", text, "--wing", "ferry")
    page.goto(home.serve() + "#/tidy")
    page.get_by_role("button", name="Accept").last.click()
    expect(page.get_by_text("1 accepted")).to_be_visible()
    home.run("tidy", "--accept", "conflict")
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_text("2 accepted")).to_be_visible()
    assert home.json("status")["facts"] == 0


@pytest.mark.skipif(sys.platform != "linux", reason="it stands in for xdg-open")
def test_the_browser_is_let_in_without_the_token_in_its_arguments(home, page):
    furnish(home)
    opener, opened = home.folder / "xdg-open", home.folder / "opened"
    os.mkfifo(opened)
    opener.write_text(f'#!/bin/sh\necho "$1" > "{opened}"\n')
    opener.chmod(0o700)
    (home.folder / "snap").mkdir()
    command = [os.environ["LOCI"], "serve", "--port", "0"]
    env = home.env | {"PATH": str(home.folder)}
    home.servers.append(subprocess.Popen(command, env=env, stdout=subprocess.PIPE))
    given = Path(opened.read_text().strip())
    assert given.parent == home.folder

    page.goto(given.as_uri())
    expect(page.locator(".building")).to_have_count(2)
    assert "token" not in page.url and not given.exists()
    page.reload()
    expect(page.locator(".building")).to_have_count(2)
