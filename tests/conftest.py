import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from hypothesis import settings
from streamlit.testing.v1 import AppTest

ROOT = Path(__file__).parent.parent

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=15, database=None)
settings.load_profile("quick")


@pytest.fixture
def open_app():
    """Run a page, such as "pages/1_Lesson.py", as a deep link with the given query."""

    def run(page="app.py", **query):
        app = AppTest.from_file(ROOT / "app.py", default_timeout=180)
        if page != "app.py":
            app.switch_page(page)
        app.query_params.update({name: str(value) for name, value in query.items()})
        app.run()
        assert not app.exception, app.exception[0].stack_trace
        return app

    return run


@contextmanager
def serving(command=(sys.executable, "-m", "aggkde"), cwd=ROOT, **environment):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    environment = os.environ | {"STREAMLIT_SERVER_HEADLESS": "true"} | environment
    with subprocess.Popen([*command, "--port", str(port)], cwd=cwd, env=environment) as process:
        try:
            for _ in range(1200):
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                assert process.poll() is None, "the server stopped"
                time.sleep(0.05)
            yield f"http://localhost:{port}"
        finally:
            process.kill()


@pytest.fixture(scope="session")
def server(browser):
    """The address of a running dashboard."""
    with serving() as address:
        yield address


@pytest.fixture(scope="session")
def browser():
    names = (os.environ.get("AGGKDE_CHROMIUM", ""), "chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        if os.environ.get("CI"):
            pytest.fail("CI must run the browser tests, but Chromium was not found.")
        pytest.skip("No Chromium on PATH or in AGGKDE_CHROMIUM, so the browser tests are skipped.")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--enable-unsafe-swiftshader"])


@pytest.fixture
def tab(browser):
    """A new visitor. Any script error or request to another host fails the test."""
    context = browser.new_context(viewport={"width": 1280, "height": 720})
    page, faults = context.new_page(), []
    page.set_default_timeout(120_000)

    def only_local(route):
        faults.append(f"outside request: {route.request.url}")
        route.abort()

    context.route(lambda url: urlsplit(url).hostname != "localhost", only_local)
    page.on("pageerror", lambda error: faults.append(error.message))
    yield page
    context.close()
    assert not faults
