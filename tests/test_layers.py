"""No package imports one above it. docs/extending.md says what each is for."""

import ast

from helpers import ROOT

PACKAGE = ROOT / "qoe_cli"
# From the bottom up. The names on one line do not import each other.
LAYERS = """
    version
    arrays support
    options
    catalog
    data participants regularizers spaces
    embeddings losses
    scoring
    fitting results
    selection
    config inference questions report
    collection
    workflow
    server
    api cli
    __init__ __main__
"""
LEVEL = {name: level for level, line in enumerate(LAYERS.splitlines()) for name in line.split()}


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (each.name for each in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield from (f"{node.module}.{each.name}" for each in node.names)


def test_imports_only_go_down():
    upward = []
    for path in PACKAGE.rglob("*.py"):
        own = path.relative_to(PACKAGE).with_suffix("").parts[0]
        others = {name.split(".")[1] for name in imported_by(path) if name.startswith("qoe_cli.")} - {own}
        upward += [f"{path.relative_to(ROOT)} imports {other}" for other in others if LEVEL[other] >= LEVEL[own]]
    assert upward == []


def test_one_file_imports_hydras_private_names():
    private = [path.name for path in PACKAGE.rglob("*.py") if any("hydra._" in name for name in imported_by(path))]
    assert private == ["hydra_internals.py"]
