"""Every page passes axe-core, whose script AXE names, fits a telephone, and can be used by keyboard."""

import os
from pathlib import Path

import pytest
from playwright.sync_api import expect
from story import UNTIDY, build_project, furnish, press

TABS = ["", "decisions", "dependencies", "work", "log", "files", "rooms"]
AUDIT = """async () => (await axe.run({ preload: false })).violations
    .filter((it) => ["serious", "critical"].includes(it.impact))
    .map((it) => [it.id, it.nodes.slice(0, 3).map((node) => node.html.slice(0, 120))])"""
CONTROLS = """() => [...document.querySelectorAll("main :is(a, button, input, select, summary)")]
    .filter((it) => it.checkVisibility() && !it.disabled && it.tabIndex < 0).map((it) => it.outerHTML)"""


def addresses(home):
    furnish(home)
    build_project(home)
    for text in UNTIDY:
        home.run("add", text, "--wing", "ferry", "--pin")
    home.run("todo", "add", "Paint the hull", "--wing", "ferry")
    home.run("diary", "write", "pilot" * 30, "x" * 300, "--wing", "w" * 150)
    edit = home.json("list", "--tool", "Edit", "--voice", "tool_call")["drawers"][0]
    return [
        *["", "?find=berth", "search?q=queue", "search?wing=tram", "threads", "facts?entity=ferry"],
        *["diaries", "todos", "activity", "tidy", "attic", "place?wing=ferry&room=berths"],
        *[f"place?wing=ferry&tab={tab}" for tab in TABS],
        *[
            "file?wing=ferry&path=src/fares.js",
            f"thread?at={edit['id']}",
            f"drawer?id={edit['id']}",
        ],
    ]


def show(page, address):
    page.evaluate(
        """(hash) => new Promise((done) => {
            addEventListener("hashchange", () => done(), { once: true });
            location.hash = hash;
        })""",
        f"#/{address}",
    )
    expect(page.locator("main")).to_have_attribute("aria-busy", "false")
    for fold in page.locator("details:not([open])").evaluate_all("all => all.map((it) => it.id)")[
        :4
    ]:
        page.locator(f'[id="{fold}"] > summary').press("Enter")
        expect(page.locator(f'[id="{fold}"]')).to_have_attribute("open", "")


@pytest.mark.parametrize(
    ("theme", "width"), [("light", 375), ("dark", 1280), ("light", 1280), ("dark", 375)]
)
def test_every_page(home, page, theme, width):
    all_pages, faults = addresses(home), {}
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(home.serve() + "#/todos")
    if theme == "dark":
        press(page, "Dark theme")
    page.evaluate(Path(os.environ["AXE"]).read_text() + ";0")
    for address in all_pages:
        show(page, address)
        overflow = page.evaluate("document.documentElement.scrollWidth") - width
        faults[address] = (
            page.evaluate(AUDIT) + page.evaluate(CONTROLS) + [overflow] * (overflow > 0)
        )
    for address, button in [
        ("place?wing=ferry", "Add a note"),
        ("diaries", "Forget"),
        ("facts?entity=ferry", "End"),
    ]:
        show(page, address)
        page.get_by_role("button", name=button, exact=True).first.press("Enter")
        expect(page.locator("dialog :focus")).to_have_count(1)
        faults[button] = page.evaluate(AUDIT)
    assert {name: found for name, found in faults.items() if found} == {}


def test_from_the_map_to_a_verdict_by_keyboard_alone(home, page):
    build_project(home)
    page.goto(home.serve())

    def enter(target):
        expect(target).to_be_visible()
        for _ in range(60):
            page.keyboard.press("Tab")
            if target.evaluate("it => it === document.activeElement"):
                return page.keyboard.press("Enter")
        pytest.fail("Tab does not reach it")

    enter(page.locator("a.roof"))
    enter(page.locator(".tabs").get_by_role("link", name="Decisions"))
    expect(page.locator("#section-Rules")).to_be_visible()
    decision = page.locator(".decision", has_text="use a queue")
    enter(decision.get_by_role("button", name="Confirm"))
    expect(decision).to_contain_text("confirmed")
    # Not on the button that has taken its place.
    expect(decision).to_be_focused()
