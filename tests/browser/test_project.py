"""A project's pages, a file's, and what leads on from a conversation."""

import re

import pytest
from playwright.sync_api import expect
from story import build_project, edit, expect_toast, git, open_tab, press, reply, session, tool


@pytest.fixture
def project(home, page):
    build_project(home)
    page.goto(home.serve())
    page.locator("a.roof").click()


def wake_up(home):
    return home.run("wake-up", "--wing", "ferry")


def dependencies(home, *flags):
    facts = home.json("kg", "query", "ferry", *flags)["facts"]
    return {it["object"]: it["derived"] for it in facts if it["predicate"] == "depends_on"}


def test_decisions_show_what_they_rejected_and_what_amended_them(project, page):
    open_tab(page, "Decisions")
    correction = page.locator(".decision", has_text="use a queue")
    expect(correction.locator(".rejected").last).to_contain_text("a cron job that sweeps")
    rule = page.locator(".decision", has=page.locator(".words", has_text="never push"))
    expect(rule.locator(".notice")).to_contain_text("Amended on 12 Mar 2025")
    expect(rule.locator(".notice")).to_contain_text("you may push")
    correction.get_by_role("link", name="Rejected").last.click()
    expect(page.locator(".drawer.target")).to_contain_text("a cron job that sweeps")


def test_a_decision_is_confirmed_retracted_restored_and_corrected(project, home, page):
    open_tab(page, "Decisions")
    decision = page.locator(".decision", has_text="use a queue")
    press(decision, "Confirm")
    expect(decision).to_contain_text("confirmed")

    press(decision, "Retract")
    press(page, "Retract it")
    expect(decision).to_have_count(0)
    replies = home.json("list", "--voice", "assistant")["drawers"]
    assert [it.get("corrected_by") for it in replies if "cron" in it["text"]] == [None]
    assert "use a queue" in home.run("search", "queue")
    page.get_by_text("1 retracted").click()
    press(page, "Restore")
    expect(decision).to_contain_text("derived")

    press(decision, "Correct")
    page.get_by_label("As it should read").fill("Sweep with queues, in every service.")
    page.get_by_label("Kind").select_option("rule")
    press(page, "Correct it")
    expect(decision).to_have_count(0)
    expect(page.locator("#section-Rules .drawer")).to_contain_text("Sweep with queues")
    assert "Sweep with queues" in wake_up(home)


def test_dependencies_over_time_with_evidence_and_verdicts(project, home, page):
    open_tab(page, "Dependencies")
    old, new = (page.locator(".span", has_text=name) for name in ["left-pad", "dayjs"])
    expect(old).to_contain_text("4 Mar 2025 to 12 Mar 2025")
    new.get_by_text("Evidence").click()
    expect(new.locator(".evidence").first).to_contain_text("npm install dayjs")

    press(new, "Confirm")
    expect(new.get_by_text("derived")).to_have_count(0)
    assert dependencies(home) == {"dayjs": False}
    press(old, "Correct")
    page.get_by_label("The right value").fill("right-pad")
    press(page, "Correct it")
    corrected = page.locator(".span", has_text="right-pad")
    expect(corrected).to_contain_text("4 Mar 2025 to 12 Mar 2025")
    assert dependencies(home, "--as-of", "2025-03-08") == {"right-pad": False}
    press(corrected, "Retract")
    press(page, "Retract it")
    expect(page.locator(".span", has_text="-pad")).to_have_count(0)

    # What was confirmed still ends when the project drops it.
    work = session(
        ("user", "Drop it."),
        *tool("Bash", "removed 1 package", command="npm uninstall dayjs"),
        name="third",
        hour="2025-04-01T10",
    )
    home.run("mine", home.write("third.jsonl", work), "--no-embed")
    expect(new).to_contain_text("12 Mar 2025 to 1 Apr 2025")


def test_open_work(project, home, page):
    open_tab(page, "Open work")
    expect(page.locator("#section-Put-off")).to_contain_text("Leave the exporter for later")
    expect(page.locator("#section-Where-work-stopped")).to_contain_text("timetable exporter")
    press(page, "Add a todo")
    page.get_by_label("Text").fill("Paint the hull")
    press(page, "Add")
    expect(page.get_by_role("checkbox", name="Paint the hull")).to_be_visible()
    assert "Paint the hull" in wake_up(home)


def test_the_log_by_week_leads_to_why_a_file_is_as_it_is(project, page):
    open_tab(page, "Log")
    expect(page.locator("main h2")).to_have_text("Week of 10 Mar 2025")
    expect(page.locator("article")).to_contain_text(["timetable exporter"])
    page.get_by_role("link", name="3 Mar 2025").click()
    expect(page.locator("article")).to_contain_text(["Expire the fares"])
    page.get_by_role("link", name="src/fares.js").click()
    expect(page.locator("h1")).to_have_text("fares.js")
    expect(page.locator("article")).to_contain_text("expire after thirty minutes")
    expect(page.locator(".diff .removed")).to_contain_text("LIFE = 10")
    expect(page.locator(".diff .added")).to_contain_text("LIFE = 30")


def test_a_files_page_asks_its_own_projects_repository(home, page):
    for name in ["ferry", "tram"]:
        folder = home.folder / name
        folder.mkdir()
        (folder / "notes.md").write_text(f"# Notes\nThe {name} leaves at nine every day.\n")
        for command in [["init"], ["add", "."], ["commit", "-m", f"Begin the {name}"]]:
            git(home, folder, *command)
    path = str(home.folder / "tram/notes.md")
    change = edit(path, "Nothing yet.", "The tram leaves at nine every day.")
    work = session(
        ("user", "Please write down when the tram leaves."),
        *change,
        reply("Done."),
        cwd=str(home.folder / "tram"),
    )
    home.run("mine", home.write("s.jsonl", work), "--no-embed")
    home.env["CLAUDE_PROJECT_DIR"] = str(home.folder / "ferry")
    page.goto(home.serve() + "#/place?wing=tram&tab=files")
    page.get_by_label("Find a file").fill("NOTES")
    page.get_by_role("link", name="notes.md").click()
    expect(page.locator("#section-Latest-commits .commit")).to_contain_text(["Begin the tram"])
    page.get_by_label("Only line").fill("2")
    expect(page.get_by_text("wrote this line")).to_be_visible()
    page.get_by_label("Only line").fill("9")
    expect(page.locator(".notice")).to_contain_text("has 2 lines")


def test_a_conversation_has_its_handoff_subagents_and_commits(project, home, page):
    page.locator("a.line", has_text="fares expire").click()
    press(page, "Copy handoff")
    expect_toast(page, "Copied")
    page.get_by_text("Its handoff").click()
    expect(page.locator("#handoff pre")).to_contain_text("claude --resume first")
    page.get_by_text("1 commit").click()
    page.get_by_role("link", name="1a2b3c4").click()
    expect(page.locator(".drawer.target")).to_contain_text("Expire the fares")
    page.get_by_text("1 subagent").click()
    page.locator("#subagents a").click()
    expect(page.locator(".drawer").last).to_contain_text("There are nine")

    page.evaluate("location.hash = '#/place?wing=ferry'")
    press(page, "Add a note")
    page.get_by_label("Text").press("Control+v")
    expect(page.get_by_label("Text")).to_have_value(re.compile("claude --resume first"))


def test_a_note_is_added_and_edited_and_no_words_are_lost(project, home, page):
    press(page, "Add a note")
    page.get_by_label("Text").fill("The mast blocks the kiosks.")
    page.keyboard.press("Escape")
    press(page, "Add a note")
    expect(page.get_by_label("Text")).to_have_value("The mast blocks the kiosks.")
    press(page, "Add")
    expect_toast(page, "Added to ferry / general")

    note = page.locator(".drawer", has_text="mast")
    press(note, "Edit")
    page.get_by_label("Text").fill("The mast blocks one kiosk.")
    press(page, "Save")
    expect(note).to_contain_text("one kiosk")

    press(note, "Edit")
    page.get_by_label("Text").fill("The mast is gone.")
    home.run(
        "edit",
        home.json("list", "--voice", "note")["drawers"][0]["id"],
        "The mast is red.",
    )
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("edited elsewhere")
    expect(page.get_by_label("Text")).to_have_value("The mast is gone.")


def test_a_choice_shows_its_question_and_reaches_the_wake_up_when_corrected(home, page):
    question = "Where shall the fares be kept?"
    options = [{"label": "In a file"}, {"label": "In SQLite", "description": "One table."}]
    call, result = tool(
        "AskUserQuestion",
        f'User has answered your questions: "{question}"="In SQLite".',
        questions=[{"question": question, "header": "Store", "options": options}],
    )
    transcript = session(
        ("user", "Please keep the fares."), call, result, reply("## Done\n**All** of it.")
    )
    transcript[2]["toolUseResult"] = {"answers": {question: "In SQLite"}}
    home.run("mine", home.write("s.jsonl", transcript), "--no-embed")
    home.run("add", "The limit is 100", "--wing", "ferry", "--hall", "facts")
    page.goto(f"{home.serve()}#/place?wing=ferry&tab=work")
    expect(page.locator(".said", has_text="Last reply")).to_have_text("Last replyDone All of it.")

    open_tab(page, "Decisions")
    expect(page.locator(".decision .said")).to_have_text(
        [f"In answer to{question}", "RejectedIn a file"]
    )
    press(page, "Correct")
    page.get_by_label("As it should read").fill("In Postgres")
    press(page, "Correct it")
    expect(page.locator("#section-Decisions .drawer")).to_contain_text(["In Postgres"])
    expect(page.locator("#section-Decisions .drawer")).to_have_count(1)
    decisions = wake_up(home).split("## Recent decisions")[1].split("##")[0]
    assert question in decisions and "In Postgres" in decisions


def test_facts_call_a_conversation_by_its_title(project, page):
    page.evaluate("location.hash = '#/facts?entity=src/fares.js'")
    page.locator(".span .fact a", has_text="fares expire").click()
    expect(page.locator("h1")).to_contain_text("fares expire")
    expect(page.get_by_label("Entities")).to_contain_text("fares expire")
    expect(page.locator("main")).not_to_contain_text(
        re.compile("conversation [0-9a-f]{10}"), use_inner_text=True
    )


def test_an_entity_leaves_the_list_with_its_last_fact(project, home, page):
    home.run("kg", "add", "ferry", "moors_at", "north quay")
    for entity in ["north quay", "src/fares.js"]:
        page.evaluate("name => location.hash = `#/facts?entity=${name}`", entity)
        expect(page.locator("h1")).to_have_text(entity)
        expect(page.get_by_label("Entities")).to_contain_text(entity)
        press(page.locator("main"), "Retract")
        press(page, "Retract it")
        expect(page.get_by_label("Entities")).not_to_contain_text(entity)


def test_an_expired_rule_is_shown_as_expired(home, page):
    note = ["Moor bow first.", "--wing", "ferry", "--hall", "preferences"]
    home.run("add", *note, "--at", "2020-01-01", "--expires", "2020-02-01")
    page.goto(f"{home.serve()}#/place?wing=ferry&tab=decisions")
    expect(page.locator("#section-Rules .drawer.faded")).to_contain_text("expired")
