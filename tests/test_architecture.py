import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
BARRED = {
    "compute": ("streamlit", "plotly", "aggkde.plots", "aggkde.dashboard"),
    "plots": ("streamlit", "aggkde.dashboard"),
    "dashboard": ("pages", "app"),
}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("layer", BARRED)
def test_imports_run_one_way(layer):
    checked = 0
    for path in (ROOT / "aggkde").rglob("*.py"):
        folder = path.relative_to(ROOT).parts[1]
        if folder != "cli.py" and (folder if folder in BARRED else "compute") == layer:
            checked += 1
            barred = tuple(f"{name}." for name in BARRED[layer])
            assert not [name for name in imports(path) if f"{name}.".startswith(barred)], path
    assert checked
