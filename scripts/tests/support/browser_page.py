"""Opens a generated page in headless Chromium."""

import shutil

import pytest

HOSTILE = "x/<img src=missing.png onerror=console.error(1)>"


@pytest.fixture
def page(index):
    """Opens the test module's `index`. Any console message or network request fails the test."""
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "install Chromium, or leave these tests out with -m 'not browser'"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(offline=True)
        errors, requests = [], []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: errors.append(message.text))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(index.as_uri())
        yield page
        browser.close()
    assert errors == []
    assert [url for url in requests if not url.startswith("data:")] == [index.as_uri()]


def names(page):
    return page.locator("#cases tbody tr:not([hidden]) td:first-child").all_text_contents()
