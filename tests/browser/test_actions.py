"""An action does what was clicked, once, and says what it did."""

import pytest
from playwright.sync_api import expect
from story import UNTIDY, expect_toast, furnish, press, reply, session, visit


def windows(home, entity):
    facts = home.json("--reveal", "kg", "timeline", entity)["facts"]
    return [
        (it["object"], it["valid_from"][:4], it["valid_to"] and it["valid_to"][:4]) for it in facts
    ]


@pytest.mark.parametrize("day", ["2021-06-01", "2024-01-01"])
def test_an_end_neither_cuts_another_window_nor_erases_its_own(home, page, day):
    home.run("kg", "add", "api", "on", "A", "--from", "2020", "--to", "2022")
    home.run("kg", "add", "api", "on", "A", "--from", "2024")
    page.goto(home.serve() + "#/facts?entity=api")
    press(page, "End")
    page.get_by_label("When it stopped").fill(day)
    press(page, "End it")
    expect(page.get_by_role("alert")).to_contain_text("It began on 1 Jan 2024; give a later end")
    assert windows(home, "api") == [("A", "2020", "2022"), ("A", "2024", None)]


def test_of_two_secrets_that_mask_alike_the_chosen_one_ends(home, page):
    for secret, year in [("opensesame41", "2020"), ("opensesame42", "2021")]:
        home.run("kg", "add", "kiosk", "password", secret, "--from", year)
    page.goto(home.serve() + "#/facts?entity=kiosk")
    press(page.locator(".span", has_text="since 1 Jan 2021"), "End")
    press(page, "End it")
    expect_toast(page, "Ended the fact")
    assert windows(home, "kiosk") == [
        ("opensesame41", "2020", None),
        ("opensesame42", "2021", "2025"),
    ]
    assert "opensesame" not in page.content()


def test_a_fact_that_has_changed_under_its_dialog_is_left(home, page):
    home.run("kg", "add", "api", "on", "A", "--from", "2024")
    page.goto(home.serve() + "#/facts?entity=api")
    press(page, "Retract")
    home.run("kg", "add", "api", "on", "A", "--from", "2020")
    press(page, "Retract it")
    expect(page.get_by_role("alert")).to_contain_text("has changed or gone")
    assert windows(home, "api") == [("A", "2020", None)]


def tidy_twice(home):
    for text in ["We switched from npm to pnpm.", "We switched from Redis to Valkey."]:
        home.run("add", text, "--wing", "ferry")
        home.run("tidy", "--accept", "fact", "--apply")


def test_undo_names_one_tidying_and_takes_back_only_that(home, page):
    tidy_twice(home)
    page.goto(home.serve() + "#/tidy")
    page.get_by_role("button", name="Undo the last").dblclick()
    expect(page.locator("dialog li")).to_have_text(["Added the fact “ferry uses Valkey”"])
    page.get_by_role("button", name="Undo it").dblclick()
    expect_toast(page, "Took back 1 change")
    assert home.json("tidy")["undoable"] == 1

    press(page, "Undo the last")
    expect(page.locator("dialog")).to_contain_text("pnpm")
    home.run("tidy", "--accept", "fact", "--apply")
    press(page, "Undo it")
    expect(page.get_by_role("alert")).to_contain_text("no longer the last")
    assert home.json("tidy")["undoable"] == 2


def test_undo_leaves_what_was_changed_since(home, page):
    tidy_twice(home)
    home.run("kg", "end", "ferry", "uses", "Valkey", "--at", "2030")
    page.goto(home.serve() + "#/tidy")
    press(page, "Undo the last")
    press(page, "Undo it")
    expect_toast(page, "but for what was changed again since")
    assert ("Valkey", "2025", "2030") in windows(home, "ferry")


@pytest.mark.parametrize("twice", ["click", "Enter"])
def test_apply_twice_applies_once(home, page, twice):
    for text in UNTIDY:
        home.run("add", text, "--wing", "ferry")
    page.goto(home.serve() + "#/tidy")
    page.get_by_role("button", name="Accept").last.click()
    expect(page.get_by_text("1 accepted")).to_be_visible()
    apply = page.get_by_role("button", name="Apply")
    apply.dblclick() if twice == "click" else apply.press("Enter")
    expect(page.get_by_text("0 accepted")).to_be_visible()
    expect(page.get_by_role("button", name="Undo the last")).to_be_enabled()
    page.keyboard.press("Enter")
    expect(page.locator("#toolbar")).to_be_focused()
    expect(page.locator("#toast")).to_have_text("Carried out 1 suggestion.")
    assert home.json("status")["facts"] == 1


def test_a_double_click_on_forget_asks_once(home, page):
    home.run("diary", "write", "pilot", "Fog all morning.")
    page.goto(home.serve() + "#/diaries")
    page.get_by_role("button", name="Forget").dblclick()
    expect(page.locator("dialog").first).to_be_visible()
    page.keyboard.press("Escape")
    visit(page, "Activity")
    expect(page.locator("dialog")).to_have_count(0)


def test_forget_tells_of_a_move_and_leaves_no_words_behind(home, page):
    talk = session(
        ("user", "Fix the walrus tracker, since the walrus tracker crashes."),
        reply("It is mended."),
        ("user", "Now repaint the harbour lights, all of the harbour lights."),
    )
    home.run("mine", home.write("s.jsonl", talk), "--no-embed")
    page.goto(home.serve() + "#/search?q=walrus")
    page.locator(".passage").first.click()
    press(page.locator(".drawer", has_text="Fix the"), "Forget")
    press(page, "Forget for good")
    expect(page.locator("h1")).to_contain_text("harbour lights")
    expect_toast(
        page, f"Its thread has moved to ferry / {home.json('threads')['threads'][0]['room']}"
    )
    assert "walrus" not in page.title() + page.url + page.content()


def test_move_offers_the_wings_and_rooms_that_there_are(home, page):
    furnish(home)
    home.run("add", "Sand the rails.", "--wing", "tram", "--room", "depot")
    page.goto(home.serve() + "#/threads")
    page.locator("a.line").click()
    press(page, "Move thread")

    def offered(label):
        field = page.get_by_label(label, exact=True)
        return sorted(field.evaluate("it => [...it.list.options].map(it => it.value)"))

    assert (offered("Wing"), offered("Room")) == (["ferry", "tram"], ["berths"])
    page.get_by_label("Wing", exact=True).fill("tram")
    assert offered("Room") == ["berths", "depot"]
    press(page.locator("dialog"), "Move")
    expect_toast(page, "Moved the thread to tram / berths")


def test_an_old_draft_does_not_overwrite_a_newer_note(home, page):
    note = home.json("add", "Use pnpm.", "--wing", "ferry")["id"]
    page.goto(f"{home.serve()}#/drawer?id={note}")
    press(page, "Edit")
    page.get_by_label("Text").fill("Use pnpm, a draft.")
    page.keyboard.press("Escape")
    home.run("edit", note, "Use pnpm, and keep the lock file.")
    expect(page.locator(".drawer")).to_contain_text("lock file")
    press(page, "Edit")
    expect(page.get_by_label("Text")).to_have_value("Use pnpm, and keep the lock file.")


def test_stars_are_never_saved_in_place_of_a_secret(home, page):
    address = "postgres://app:hunter2secretpw@db.internal/app"
    note = home.json("add", f"It is at {address}", "--wing", "ferry")["id"]
    home.run("kg", "add", "api", "db", address)
    link = home.serve()
    for place, verb, label, save in [
        (f"drawer?id={note}", "Edit", "Text", "Save"),
        ("facts?entity=api", "Correct", "The right value", "Correct it"),
    ]:
        page.goto(f"{link}#/{place}")
        press(page, verb)
        field = page.get_by_label(label)
        field.fill(field.input_value().replace("db.internal", "db2.internal"))
        press(page, save)
        expect(page.get_by_role("alert")).to_contain_text("stars stand for a secret")
    assert address in home.run("show", note, "--reveal")
    assert address in home.run("kg", "query", "api", "--reveal")
