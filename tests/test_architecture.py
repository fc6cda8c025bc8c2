"""Who may import whom."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
MAY_IMPORT = {
    "theory/kernel": ("theory.kernel",),
    "theory/search": ("theory.kernel", "theory.search"),
    "theory": ("theory",),
    "numerics": ("theory", "numerics"),
    "schurly": ("theory", "numerics", "schurly"),
}


def imported(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize(("folder", "allowed"), MAY_IMPORT.items())
def test_imports_point_one_way(folder, allowed):
    ours = ("theory", "numerics", "schurly", "tests", "benchmarks")
    found = [(path.name, name) for path in (ROOT / folder).rglob("*.py") for name in imported(path)]
    assert [x for x in found if x[1].split(".")[0] in ours and not x[1].startswith(allowed)] == []


def test_the_kernel_trusts_one_library_and_no_floats_or_asserts():
    for path in (ROOT / "theory/kernel").glob("*.py"):
        outside = {name.split(".")[0] for name in imported(path)} - sys.stdlib_module_names
        assert outside <= {"theory", "flint"}
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            assert not isinstance(node, ast.Assert)
            assert not (isinstance(node, ast.Constant) and isinstance(node.value, float))


def test_help_loads_no_scientific_library():
    code = "import sys; from schurly.cli import main\n"
    code += "try: main(['--help'])\nfinally: print(*sys.modules)"
    output = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout
    assert "argparse" in output.split() and not {"numpy", "sympy"} & set(output.split())
