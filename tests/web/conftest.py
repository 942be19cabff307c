import os
import shutil
from pathlib import Path
from threading import Thread

import httpx2
import pytest

from dreamwell.web.local import local_site

AXE = Path(__file__).parents[2] / ".ci" / "node_modules" / "axe-core" / "axe.min.js"
QUIET = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)


def lacking(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")


@pytest.fixture
def site(database):
    """The address of a running local server."""
    with local_site(database) as served:
        thread = Thread(target=served.run)
        thread.start()
        yield served.address
        served.server.should_exit = True
        thread.join()


@pytest.fixture
def http(site):
    with httpx2.Client(base_url=site, follow_redirects=True, trust_env=False, timeout=60) as client:
        yield client


# Playwright keeps an event loop running in this thread, so it must end before other tests start theirs.
@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser") or lacking("Chromium")
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        lacking("Playwright")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET.split())


@pytest.fixture
def page(browser):
    """It fails its test on a script's error, a breach of the page's policy, or a request to another host."""
    faults = []
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
        own = ("http://127.0.0.1:", "file:", "data:")
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        yield page
    assert faults == []


@pytest.fixture
def expect(browser):
    from playwright.sync_api import expect

    expect.set_options(timeout=30_000)
    return expect


@pytest.fixture
def findings(page):
    """Gives what axe-core finds serious or critical on the page as it stands."""
    source = AXE.read_text(encoding="utf-8") if AXE.is_file() else lacking("axe-core")

    def check():
        if not page.evaluate("'axe' in window"):
            page.evaluate(source)
        found = page.evaluate("axe.run({resultTypes: ['violations']}).then((result) => result.violations)")
        grave = [each for each in found if each["impact"] in ("serious", "critical")]
        return [(page.url, each["id"], each["nodes"][0]["html"]) for each in grave]

    return check
