"""The page on a phone, against real services and Mosquitto.

It runs in Chromium, or with THERMEDGE_BROWSER=firefox-esr in Firefox. That needs a Playwright of
its own age: 1.62 drives Firefox 153, and 1.66 does not.
"""

import os
from contextlib import ExitStack

import pytest

from edge.telemetry.dashboard.server import serve_dashboard
from tests.rigs import make_rig
from tests.telemetry.paced import PacedRig
from tests.telemetry.support import settings_for

WIDTH = 390


@pytest.fixture(scope="session")
def browser(program):
    playwright = pytest.importorskip("playwright.sync_api")
    playwright.expect.set_options(timeout=30_000)
    with playwright.sync_playwright() as driver:
        path = program(name := os.environ.get("THERMEDGE_BROWSER", "chromium"))
        if "firefox" in name:  # this channel drives one that Playwright has not patched
            yield driver.firefox.launch(channel="moz-firefox", executable_path=path)
        else:
            yield driver.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser):
    from playwright.sync_api import expect

    page = browser.new_page(
        viewport={"width": WIDTH, "height": 800}, locale="en-GB", timezone_id="UTC", has_touch=True
    )
    page.expect = lambda selector: expect(page.locator(selector))
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    assert page.evaluate("document.documentElement.scrollWidth") <= WIDTH
    page.close()
    assert not errors


@pytest.fixture
def dashboard(mosquitto):
    with ExitStack() as stack:
        stack.url = stack.enter_context(serve_dashboard(settings_for(mosquitto), ("127.0.0.1", 0)))
        yield stack


@pytest.fixture
def run(mosquitto, tmp_path, closed_later):
    def run(name="oven", kind="heater", commands=True, folder=tmp_path, mqtt=None, **changes):
        settings = settings_for(mosquitto, commands=commands, interval_s=0.1, **mqtt or {})
        return closed_later(PacedRig(make_rig(kind, name=name, **changes), folder, settings))

    return run
