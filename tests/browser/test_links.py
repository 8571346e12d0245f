"""Links lead where they should, and the reader keeps their place."""

import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect
from story import add_notes, furnish, go, press, reply, session, tool, visit


def test_an_earlier_runs_link_locks_nobody_out(home, page):
    furnish(home)
    old = home.serve()
    home.stop_serving()
    new = home.serve(urlsplit(old).port)
    page.goto(old)
    expect(page.locator("h1")).to_have_text("This link does not open the palace")
    for link in [new, old]:
        page.goto(link)
        expect(page.locator(".building")).to_have_count(2)
    assert "token" not in page.url


def test_a_link_on_another_site_opens_for_one_who_is_signed_in(home, page):
    note = home.json("add", "The ferry burns diesel.", "--wing", "ferry")["id"]
    page.goto(home.serve())
    expect(page.locator(".building")).to_have_count(1)
    # It must outlast the browser's session, as the token does.
    assert all(cookie["expires"] > 0 for cookie in page.context.cookies())
    (home.folder / "index.html").write_text(
        f'<!doctype html><a href="{page.url}#/drawer?id={note}">see</a>'
    )
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=home.folder)
    ) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        page.goto(f"http://localhost:{site.server_port}/")
        page.get_by_role("link").click()
        site.shutdown()
    expect(page.locator(".drawer")).to_contain_text("burns diesel")


@pytest.mark.parametrize(
    "address",
    [
        "drawer?id=abcdef",
        "thread?id=abcdef",
        "thread?at=abcdef",
        "drawer",
        "place?wing=x",
        "file?wing=x&path=a",
        "attic",
    ],
)
def test_a_link_to_nothing_says_so_and_leads_on(home, page, address):
    furnish(home)
    page.goto(f"{home.serve()}#/{address}")
    expect(page.locator("h1")).to_have_text("Not found")
    expect(page.locator("main code")).to_have_count(0)
    page.get_by_role("link", name="Go to the map").click()
    expect(page.locator(".building")).to_have_count(2)


def test_a_link_to_a_forgotten_message_opens_its_thread(home, page):
    furnish(home)
    hit = home.json("search", "walrus")["hits"][0]
    home.run("forget", hit["id"], "--yes")
    page.goto(f"{home.serve()}#/thread?id={hit['thread']}&at={hit['id']}")
    expect(page.locator(".notice")).to_contain_text("may have been forgotten")
    expect(page.locator(".drawer").first).to_contain_text("Which berth")


def test_an_unknown_wing_stays_in_the_search_and_is_named(home, page):
    furnish(home)
    page.goto(home.serve() + "#/search?q=walrus&wing=fery")
    expect(page.get_by_label("wing")).to_have_value("fery")
    expect(page.locator(".notice").first).to_contain_text("The map lists them")
    expect(page.locator(".hit")).to_have_count(0)


def leave_and_return(page):
    """Gives control back after a reload, after Back, and after Forward."""
    page.reload()
    yield
    page.evaluate("location.hash = '#/activity'")
    expect(page.locator("h1")).to_have_text("Activity")
    go(page, -1)
    yield
    go(page, -1)
    expect(page.locator("h1")).to_have_text("Threads")
    go(page, 1)
    yield


def test_the_scroll_the_folds_and_the_focus_come_back(home, page):
    turns = [
        [
            ("user", f"Is berth {it} free?"),
            *tool("Bash", f"berth {it} is taken", command=f"ask {it}"),
        ]
        for it in range(30)
    ]
    home.run(
        "mine", home.write("s.jsonl", session(*(it for turn in turns for it in turn))), "--no-embed"
    )
    page.goto(home.serve() + "#/threads")
    page.locator("a.line").click()
    page.locator("summary", has_text="Bash").nth(20).click()
    result = page.locator(".drawer", has_text="berth 20 is taken")
    result.get_by_role("button", name="Move").focus()
    page.evaluate("scrollBy(0, 77)")
    top = result.bounding_box()["y"]
    for _ in leave_and_return(page):
        expect(result.get_by_role("button", name="Move")).to_be_focused()
        assert result.bounding_box()["y"] == pytest.approx(top, abs=2)


def test_the_sliders_time_comes_back(home, page):
    furnish(home)
    page.goto(home.serve() + "#/threads")
    visit(page, "Facts")
    page.get_by_role("slider").fill("500")
    for _ in leave_and_return(page):
        expect(page.locator("output")).to_contain_text("2022")
        expect(page.get_by_role("slider")).to_have_value("500")


def test_a_hit_deep_in_a_long_result_opens_marked_and_in_view(home, page):
    lines = [f"checking berth {number} of the harbour: ok" for number in range(4000)]
    lines[10], lines[3500] = "no anchor here", "the anchor chain has rusted"
    talk = session(
        ("user", "Check the harbour."),
        *tool("Bash", "\n".join(lines), command="make check"),
        reply("Done."),
    )
    home.run("mine", home.write("s.jsonl", talk), "--no-embed")
    page.goto(home.serve() + "#/search?q=anchor chain")
    page.locator(".passage").first.click()
    match = page.locator(".target mark", has_text="chain")
    expect(match).to_be_in_viewport()
    page.reload()
    expect(match).to_be_in_viewport()


def test_a_dialog_closes_when_its_page_is_left(home, page):
    add_notes(home, 1)
    page.goto(home.serve())
    page.locator(".room").click()
    press(page, "Forget")
    expect(page.locator("dialog")).to_be_visible()
    go(page, -1)
    expect(page.locator("dialog")).to_have_count(0)
