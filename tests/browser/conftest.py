"""Chromium and Firefox, which are found on PATH, or in CHROMIUM and FIREFOX. BROWSERS names those to use."""

import os
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

PATIENCE_MILLIS = int(os.environ.get("PATIENCE_MILLIS", "30000"))
expect.set_options(timeout=PATIENCE_MILLIS)


def pytest_configure(config):
    config.addinivalue_line("markers", "zone(name): the browser's time zone")


@pytest.fixture(scope="session", params=os.environ.get("BROWSERS", "chromium firefox").split())
def browser(request):
    with sync_playwright() as playwright:
        if request.param == "firefox":
            path = (
                os.environ.get("FIREFOX") or shutil.which("firefox-esr") or shutil.which("firefox")
            )
            yield playwright.firefox.launch(channel="moz-firefox", executable_path=path)
        else:
            path = os.environ.get("CHROMIUM") or shutil.which("chromium")
            yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser, request):
    """Fails a test whose script logs or throws, opens an alert, or asks for anything elsewhere."""
    zone = request.node.get_closest_marker("zone")
    context = browser.new_context(timezone_id=zone.args[0] if zone else "UTC", locale="en-GB")
    context.set_default_timeout(PATIENCE_MILLIS)
    page, faults = context.new_page(), []

    def log(message):
        if not message.text.startswith("Failed to load resource"):
            faults.append(message.text)

    def refuse(route):
        faults.append(route.request.url)
        route.abort()

    page.on("console", log)
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("dialog", lambda dialog: faults.append(dialog.message))
    context.route(re.compile(r"^https?://(?!127\.0\.0\.1:|localhost:)"), refuse)
    yield page
    context.close()
    assert faults == []
