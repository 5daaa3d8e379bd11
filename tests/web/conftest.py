import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import skip_unless, write_files
from tests.support.workbench import SHOP, SHOP_CODE, serving

PATIENCE_MS = 60_000


@pytest.fixture
def serve(tmp_path):
    """Serves a folder with the given files. Its history is its own. `code` names the one that is the target."""
    with ExitStack() as stack:

        def start(files, code=None, **options):
            folder = write_files(tmp_path / "work", files)
            options |= {"target": f"python:{folder / code}"} if code else {}
            return stack.enter_context(serving(folder, tmp_path / "history.db", **options))

        yield start


@pytest.fixture
def shop(serve):
    return serve({"shop.pcore": SHOP, "shop.py": SHOP_CODE}, "shop.py")


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium")
    skip_unless(program, "Chromium is not on the PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def visit(browser):
    """Opens a workbench's link. No page may fail in a script, or ask for anything from elsewhere."""
    pages, faults = [], []

    def open_link(served, address="/", **options):
        pages.append(page := browser.new_page(**options))
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", faults.append)
        page.on("request", lambda asked: asked.url.startswith(served.origin) or faults.append(asked.url))
        page.on("response", lambda answer: answer.status < 500 or faults.append(answer.url))
        page.goto(f"{served.origin}{address}{'&' if '?' in address else '?'}token={served.token}")
        return page

    yield open_link
    for page in pages:
        page.close()
    assert faults == []
