"""The structure of the Python package."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import metacell_lab as ml
from metacell_lab.options import get_job_specs
from metacell_lab.plan import JOBS

ROOT = Path(ml.__file__).parent
GENERIC_PATHS = ["runtime", "session", "store", "magic", "cluster", "options.py", "recording.py"]


def parse_modules():
    """Yield each module's name, package, path and syntax tree."""
    for path in ROOT.rglob("*.py"):
        *package, stem = path.relative_to(ROOT.parent).with_suffix("").parts
        name = ".".join(package if stem == "__init__" else [*package, stem])
        yield name, ".".join(package), path, ast.parse(path.read_text("utf-8"))


def list_runtime_imports(node):
    """Yield the relative imports, including those in functions, but not those for type checking."""
    if isinstance(node, ast.ImportFrom) and node.level:
        yield node
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from list_runtime_imports(child)


def test_there_are_no_import_cycles():
    modules = list(parse_modules())
    graph = {name: set() for name, *_ in modules}
    for name, package, _, tree in modules:
        for node in list_runtime_imports(tree):
            source = resolve_name("." * node.level + (node.module or ""), package)
            submodules = (f"{source}.{alias.name}" for alias in node.names)
            graph[name] |= {module if module in graph else source for module in submodules}
    assert "metacell_lab.plan" in graph["metacell_lab.runtime.run"]
    TopologicalSorter(graph).prepare()  # Raises CycleError, which lists the cycle.


def test_generic_modules_name_no_job():
    # A job may share its name with an option type, as "embedding" does.
    specs = get_job_specs().values()
    option_types = {option["type"] for spec in specs for option in spec["options"].values()}
    job_names = [
        (name, node.value)
        for name, _, path, tree in parse_modules()
        if path.relative_to(ROOT).parts[0] in GENERIC_PATHS
        for node in ast.walk(tree)
        if isinstance(node, ast.Constant) and node.value in JOBS.keys() - option_types
    ]
    assert job_names == []
