"""Who may import whom."""

import ast
import graphlib
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import grimp
import pytest

ROOT = Path(__file__).parents[1]


def imported(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def loaded_by(code):
    program = f"import sys\ntry: {code}\nfinally: print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", program], text=True).split())


def test_the_layers_of_pyproject_hold():
    linter = Path(sys.executable).with_name("lint-imports")
    done = subprocess.run([linter, "--no-cache"], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_there_is_no_import_cycle():
    """Imports inside functions and imports for types count too."""
    graph = grimp.build_graph("theory", "numerics", "schurly", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    assert "numerics.plants.lqr.convex" in imports["numerics.plants.lqr.plant"]
    graphlib.TopologicalSorter(imports).prepare()


@pytest.mark.parametrize("folder", ["theory", "numerics", "schurly", "benchmarks"])
def test_no_code_imports_the_tests(folder):
    names = {name for path in (ROOT / folder).rglob("*.py") for name in imported(path)}
    assert not [name for name in names if name.split(".")[0] == "tests"]


@pytest.mark.parametrize("package", ["theory", "numerics"])
def test_few_modules_are_loose(package):
    assert len(list((ROOT / package).glob("*.py"))) <= 10


def is_field(node, *names):
    return isinstance(node, ast.Attribute) and node.attr in names


def subject_of_test(node):
    """The x of `x.op == "inv"`, `x.op in ("psd", "pd")` or `match x.op`."""
    if isinstance(node, ast.Compare) and is_field(node.left, "op"):
        is_literal = any(isinstance(x, ast.Constant) for x in ast.walk(node.comparators[0]))
        return ast.unparse(node.left.value) if is_literal else None
    if isinstance(node, ast.Match) and is_field(node.subject, "op"):
        return ast.unparse(node.subject.value)
    return None


def taken_apart(node):
    """The p of `p[0]`, `a, b = p` or `f(*p)`."""
    match node:
        case ast.Subscript(slice=ast.Name()) | ast.Call(func=ast.Name("subterms")):
            return []  # a slice from an operator's record, or a generic walk
        case ast.Subscript() | ast.Assign(targets=[ast.Tuple()]):
            return [node.value]
        case ast.Call():
            return [x.value for x in node.args if isinstance(x, ast.Starred)]
    return []


def picks_a_part(node, subjects):
    """Theorems and plants have `data` too, so only that of a tested node counts."""
    return any(
        is_field(x, "args") or (is_field(x, "data") and ast.unparse(x.value) in subjects)
        for x in taken_apart(node)
    )


def decoders(source):
    """The functions that test a node's operator, and pick its parts by position."""
    return [
        f"{getattr(function, 'name', 'lambda')}, line {function.lineno}"
        for function in ast.walk(ast.parse(source))
        if isinstance(function, ast.FunctionDef | ast.Lambda)
        and (subjects := set(map(subject_of_test, ast.walk(function))) - {None})
        and any(picks_a_part(x, subjects) for x in ast.walk(function))
    ]


@pytest.mark.parametrize(
    ("body", "decodes"),
    [
        ('return x.args[0] if x.op == "inv" else x', True),
        ('return x.op in ("pow", "block") and x.data[0]', True),
        ('if x.op != "equal": left, right = x.args', True),
        ('match x.op:\n        case "implies": return g(*x.args)', True),
        ("return RULES[x.op](*x.args)", False),
        ('return x.op == "inv" and theorem.data[0]', False),
        ('return x.op == "inv" and subterms(*x.args)', False),
        ('return x.op == "inv" or any(map(f, x.args))', False),
    ],
)
def test_decoding_by_hand_is_recognised(body, decodes):
    assert bool(decoders(f"def f(x):\n    {body}")) is decodes


@pytest.mark.parametrize("package", ["theory", "numerics", "schurly"])
def test_no_node_is_decoded_by_hand(package):
    """The Coq exporter is exempt for its own `Tree`, whose fields are named as a node's are."""
    exempt = [ROOT / "theory" / name for name in ("kernel", "search", "anatomy.py", "coq")]
    paths = [x for x in (ROOT / package).rglob("*.py") if not any(map(x.is_relative_to, exempt))]
    assert not [f"{x}: {f}" for x in paths for f in decoders(x.read_text(encoding="utf-8"))]


def test_the_kernel_loads_alone():
    modules = loaded_by("import theory.kernel.certificate")
    assert {name.split(".")[1] for name in modules if name.startswith("theory.")} == {"kernel"}
    assert not {"numpy", "sympy"} & modules


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this platform cannot fork")
def test_forked_workers_find_the_search_loaded():
    assert "theory.search.prover" not in loaded_by("import theory")
    assert "theory.search.prover" in loaded_by("import os, theory; os.fork() or os._exit(0)")


def test_input_checks_do_not_load_the_compiler():
    assert not {"llvmlite", "numerics.compiled"} & loaded_by("import numerics.inputs")


@pytest.mark.parametrize("switch", ["enable", "disable"])
def test_a_first_solve_loads_little_and_leaves_the_collector_as_it_was(switch):
    solve = "numerics.ContinuousLQR([[1]], [[1]], [[1]], [[1]]).optimum()"
    check = f"assert gc.isenabled() is {switch == 'enable'}"
    modules = loaded_by(f"import gc, numerics; gc.{switch}(); {solve}; {check}")
    assert not {"llvmlite", "numerics.linalg.peak", "threadpoolctl"} & modules


def test_loading_thaws_nothing_that_a_program_froze():
    program = "import gc, numerics; gc.freeze(); numerics.Check; assert gc.get_freeze_count()"
    assert "numerics.results" in loaded_by(program)


def test_no_two_classes_share_a_name():
    paths = [x for name in ("theory", "numerics", "schurly") for x in (ROOT / name).rglob("*.py")]
    trees = (ast.parse(path.read_text(encoding="utf-8")) for path in paths)
    names = Counter(x.name for tree in trees for x in tree.body if isinstance(x, ast.ClassDef))
    assert not [name for name, count in names.items() if count > 1]


def test_the_kernel_trusts_one_library_and_no_floats_or_asserts():
    for path in (ROOT / "theory/kernel").glob("*.py"):
        outside = {name.split(".")[0] for name in imported(path)} - sys.stdlib_module_names
        assert outside <= {"theory", "flint"}
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            assert not isinstance(node, ast.Assert)
            assert not (isinstance(node, ast.Constant) and isinstance(node.value, float))


def test_help_loads_no_scientific_library():
    modules = loaded_by("from schurly.cli import main; main(['--help'])")
    assert "argparse" in modules and not {"numpy", "sympy"} & modules
