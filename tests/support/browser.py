import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")
def browser():
    found = (
        shutil.which("chromium")
        or shutil.which("chromium-browser")
        or shutil.which("google-chrome")
    )
    if not found:
        pytest.skip("no Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found)


@pytest.fixture
def visit(browser):
    """Open a page, and fail the test if it errs, opens a dialog or makes a request."""
    page, trouble = browser.new_page(), []
    page.on("pageerror", trouble.append)
    page.on("dialog", lambda dialog: trouble.append(dialog) or dialog.dismiss())
    page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    page.on("request", lambda r: r.is_navigation_request() or trouble.append(r.url))

    def open_page(path):
        page.goto("about:blank")
        page.goto(Path(path).resolve().as_uri())
        return page

    yield open_page
    page.close()
    assert not trouble
