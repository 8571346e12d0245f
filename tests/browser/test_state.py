"""The page shows the palace as it is, all of it can be reached, and in the browser's own time."""

import re

import pytest
from playwright.sync_api import expect
from story import add_notes, expect_toast, press, reply, save_by_hook, session, visit

LOS_ANGELES = pytest.mark.zone("America/Los_Angeles")
SELECTED = "getSelection().toString().trim()"


def open_todos(home):
    return [it["text"] for it in home.json("list", "--todo", "open")["drawers"]]


def test_a_pin_is_drawn_while_text_is_selected(home, page):
    home.run("diary", "write", "pilot", "Fog all morning.")
    page.goto(home.serve() + "#/diaries")
    page.get_by_text("Fog all morning.").select_text()
    page.get_by_role("button", name="Pin").dispatch_event("click")
    expect(page.locator(".drawer")).to_contain_text("pinned")
    assert page.evaluate(SELECTED) == "Fog all morning."


def test_tick_then_untick_leaves_a_todo_open(home, page):
    home.run("todo", "add", "Paint the hull", "--wing", "ferry")
    page.goto(home.serve() + "#/todos")
    page.get_by_text("Work that outlives").select_text()
    page.get_by_role("checkbox").evaluate("box => { box.click(); box.click() }")
    expect_toast(page, "Open again")
    expect(page.get_by_role("checkbox")).not_to_be_checked()
    assert open_todos(home) == ["Paint the hull"]


def test_a_tick_that_was_not_saved_is_taken_back(home, page):
    home.run("todo", "add", "Paint the hull", "--wing", "ferry")
    page.goto(home.serve() + "#/todos")
    expect(page.get_by_role("checkbox")).to_be_visible()
    home.stop_serving()
    page.get_by_role("checkbox").click()
    expect_toast(page, "Loci does not answer")
    expect(page.get_by_role("checkbox")).not_to_be_checked()


def test_the_last_save_grows_older(home, page):
    del home.env["LOCI_NOW"]
    save_by_hook(home, session(("user", "Which berth does the night boat use?")))
    page.goto(home.serve() + "#/activity")
    expect(page.locator(".light")).to_have_text("Saved just now")

    def later(route):
        answer = route.fetch().json()
        route.fulfill(json=answer | {"now": "2999-01-01T12:00:00Z"})

    page.route(re.compile("/api/pulse"), later)
    expect(page.locator(".light")).to_contain_text("Saved on")
    page.unroute_all(behavior="ignoreErrors")


def test_hooks_write_while_a_page_is_read(home, page):
    messages = [("user", f"Is berth {number} free for the night boat?") for number in range(60)]
    save_by_hook(home, session(*messages[:40]))
    page.goto(home.serve() + "#/threads")
    page.locator("a.line").click()
    read = page.locator(".drawer", has_text="berth 20 ")
    read.get_by_role("button", name="Pin").focus()
    read.locator(".prose p").select_text()
    top = read.bounding_box()["y"]
    for count in range(44, 61, 4):
        save_by_hook(home, session(*messages[:count]))
        expect(page.locator(".drawer")).to_have_count(count)
    assert page.evaluate(SELECTED) == "Is berth 20 free for the night boat?"
    assert read.bounding_box()["y"] == pytest.approx(top, abs=2)


def test_an_old_todo_can_be_reopened_behind_newer_ones(home, page):
    add_notes(home, 13, todo=lambda number: "done" if number else "open")
    page.goto(home.serve() + "#/todos")
    oldest = page.get_by_role("checkbox", name="Rope number 0.")
    oldest.click()
    expect(page.locator(".done", has_text="number 0.")).to_be_visible()
    page.get_by_role("link", name="Next").click()
    expect(page.get_by_text("11–13 of 13")).to_be_visible()
    oldest.click()
    expect_toast(page, "Open again")
    assert open_todos(home) == ["Rope number 0."]


def test_a_search_goes_on_past_its_first_page(home, page):
    add_notes(home, 45)
    page.goto(home.serve() + "#/search?wing=ferry")
    page.get_by_role("link", name="Next").click()
    expect(page.locator(".drawer").last).to_contain_text("Rope number 0.")
    page.locator("#query").fill("rope")
    press(page, "Show more hits")
    expect(page.locator(".hit")).to_have_count(45)


def test_the_finder_shows_a_small_room_of_a_crowded_wing(home, page):
    add_notes(
        home,
        130,
        wing=lambda number: "ferry" if number > 6 else f"wing-{number}",
        room=lambda number: "lantern" if number == 7 else f"room-{number % 40}",
    )
    page.goto(home.serve())
    page.get_by_label("Find a wing").fill("lantern")
    expect(page.locator(".room", has_text="lantern")).to_be_visible()
    page.locator(".room", has_text="more").click()
    expect(page.locator(".list > a")).to_have_count(41)


def test_facts_and_entities_are_paged(home, page):
    fact = {
        "type": "assertion",
        "subject": "hub",
        "predicate": "links",
        "clock": "1",
        "origin": "1",
    }
    starts = [f"{1800 + number}-01-01T00:00:00Z" for number in range(130)]
    lines = [
        fact
        | {
            "id": f"f{number:031x}",
            "object": f"spoke {number}",
            "valid_from": start,
            "recorded_at": start,
        }
        for number, start in enumerate(starts)
    ]
    home.run("import", "loci", home.write("facts.jsonl", lines), "--partial", "--no-embed")
    page.goto(home.serve() + "#/facts")
    page.get_by_role("link", name="Next").last.click()
    expect(page.locator(".fact").first).to_have_text("hub links spoke 0")
    page.get_by_role("link", name="Next").click()
    expect(page.locator(".menu a").first).to_contain_text("spoke 59")


@LOS_ANGELES
def test_days_are_the_browsers(home, page):
    for text, time in [
        ("Evening fog", "2025-01-15T03:00:00Z"),
        ("Morning fog", "2025-01-15T17:00:00Z"),
    ]:
        home.run("add", text, "--wing", "ferry", "--at", time)
    page.goto(home.serve() + "#/search?q=fog&since=2025-01-15")
    expect(page.locator(".hit time")).to_have_text(["15 Jan 2025, 09:00"])
    home.run("add", "Night fog", "--wing", "ferry", "--at", "2025-06-10T03:00:00Z")
    page.locator("#query").fill("fog on 9 June")
    expect(page.locator(".hit").first).to_contain_text("9 Jun 2025, 20:00")


@LOS_ANGELES
@pytest.mark.parametrize("others", [0, 130])
def test_the_sliders_day_is_that_of_its_facts(home, page, others):
    home.run("kg", "add", "api", "on", "A", "--from", "2025-05-01", "--to", "2025-06-01")
    fact = {
        "type": "assertion",
        "subject": "api",
        "predicate": "links",
        "clock": "1",
        "origin": "1",
    }
    times = dict.fromkeys(["valid_from", "recorded_at"], "2025-06-10T00:00:00Z")
    lines = [fact | times | {"id": f"f{it:031x}", "object": f"spoke {it}"} for it in range(others)]
    if lines:
        home.run("import", "loci", home.write("facts.jsonl", lines), "--partial", "--no-embed")
    page.goto(home.serve() + "#/facts?entity=api")
    for step, day, held in [("45", "30 Apr 2025", 0), ("50", "1 May 2025", 1)]:
        page.get_by_role("slider").fill(step)
        expect(page.locator("output")).to_have_text(day)
        expect(page.locator("[data-holds=true]")).to_have_count(held)


def test_messages_are_in_the_pages_words_and_blank_ones_have_no_card(home, page):
    talk = session(("user", "Which berth is free?"), reply("\n\n"), reply("The north one."))
    home.run("mine", home.write("s.jsonl", talk), "--no-embed")
    page.goto(home.serve() + "#/search?q=berth&since=2025-05-01&before=2025-01-01")
    expect(page.locator(".notice").first).to_contain_text("the first date")
    assert not re.search(r"--|\d\dT\d\d", page.locator("main").inner_text())
    visit(page, "Threads")
    page.locator("a.line").click()
    expect(page.locator(".drawer")).to_have_count(2)


def test_a_lower_list_stays_in_view_when_its_page_is_turned(home, page):
    add_notes(home, 60, todo=lambda number: "open" if number % 2 else "done")
    page.goto(f"{home.serve()}#/todos")
    page.locator("#section-Done").get_by_role("link", name="Next").click()
    expect(page.locator("#section-Done")).to_contain_text("11–20 of 30")
    expect(page.locator("#section-Done h2")).to_be_in_viewport()
    expect(page.locator("#section-Done")).to_be_focused()
