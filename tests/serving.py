"""A dashboard on loopback and a browser to visit it, for the tests and the benchmarks."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parent.parent
DASHBOARD = (sys.executable, "-m", "aggkde")
_NAMES = (os.environ.get("AGGKDE_CHROMIUM", ""), "chromium", "chromium-browser", "google-chrome")
CHROMIUM = next(filter(None, map(shutil.which, _NAMES)), None)


def launch_chromium(playwright):
    return playwright.chromium.launch(
        executable_path=CHROMIUM, args=["--enable-unsafe-swiftshader"]
    )


@contextmanager
def serving(command=DASHBOARD, port_option="--port", cwd=ROOT, **environment):
    """Start a server, and give its address."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    environment = os.environ | {"STREAMLIT_SERVER_HEADLESS": "true"} | environment
    command = [*command, port_option, str(port)]
    with subprocess.Popen(command, cwd=cwd, env=environment, stdout=subprocess.DEVNULL) as process:
        try:
            for _ in range(3000):
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                assert process.poll() is None, "the server stopped"
                time.sleep(0.02)
            yield f"http://localhost:{port}"
        finally:
            process.kill()
