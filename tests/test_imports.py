"""Who may import whom. Imports inside functions count too."""

import ast
import re
import subprocess
import sys
from graphlib import TopologicalSorter

from scenes import ROOT

# Each tier may import from those before it, and from itself.
TIERS = [
    ["version", "arrays", "defaults", "errors", "limits", "legend", "progress", "quiet"],
    ["keywords", "stage", "samples"],
    ["compute", "regions"],
    ["io", "learn"],
    ["features", "assess"],
    ["model", "config"],
    ["pipeline", "report", "config_file"],
    ["dataset"],
    ["tasks"],
    ["workflows"],
    ["cli"],
    ["__init__", "__main__"],
]
LEVEL = {name: level for level, names in enumerate(TIERS) for name in names}
PACKAGE = ROOT / "hsi_rvm"
SOURCES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts): path.read_text(encoding="utf-8")
    for path in PACKAGE.rglob("*.py")
}


def imported_by(module):
    for node in ast.walk(ast.parse(SOURCES[module])):
        if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "hsi_rvm":
            home = node.module.removeprefix("hsi_rvm").lstrip(".")
            for alias in node.names:
                candidates = (f"{home}.{alias.name}", home, f"{home}.__init__")
                yield next(each.lstrip(".") for each in candidates if each.lstrip(".") in SOURCES)


IMPORTS = {module: set(imported_by(module)) for module in SOURCES}


def test_tiers_import_downward_only():
    for module, others in IMPORTS.items():
        own = module.split(".")[0]
        for other in (name.split(".")[0] for name in others):
            assert other == own or LEVEL[other] < LEVEL[own] or not LEVEL[other], (module, other)


def test_there_is_no_import_circle():
    assert set(TopologicalSorter(IMPORTS).static_order()) == set(SOURCES)


def test_fitting_and_reporting_read_no_cube():
    for module, others in IMPORTS.items():
        if module.startswith(("pipeline.", "report.", "assess.", "learn.")):
            assert not any(other.startswith("io.cubes") for other in others), module


def test_only_tasks_tell_one_kind_of_head_or_task_from_another():
    question = re.compile(r"isinstance\(.*(ClassHead|ValueHead|Classes|Quantities|Fractions)\b")
    asking = {module for module, text in SOURCES.items() if question.search(text)}
    assert asking == {"tasks.commands"}
    for module, others in IMPORTS.items():
        if module != "workflows.evaluate" and not module.startswith("tasks."):
            assert not any(other.startswith(("tasks.classes", "tasks.values")) for other in others)


def test_no_private_module_of_a_library_is_imported():
    for module, text in SOURCES.items():
        assert not re.search(r"(from|import) \w+(\.\w+)*\._", text), module


def test_classifying_imports_nothing_that_only_training_needs():
    program = "import sys; from hsi_rvm import classify; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert not loaded & {"hsi_rvm.pipeline", "pydantic", "sklearn", "matplotlib", "pyogrio"}
