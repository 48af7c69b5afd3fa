import re

from scenes import ROOT

# Each layer may import from those before it, and from itself.
LAYERS = [
    [
        "__version__",
        "arrays",
        "errors",
        "limits",
        "legend",
        "progress",
        "quiet",
        "stage",
        "samples",
    ],
    ["compute", "regions"],
    ["io", "learn"],
    ["features", "assess"],
    ["model", "config"],
    ["pipeline", "report", "config_file"],
    ["workflows"],
    ["cli"],
    ["__init__", "__main__"],
]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names}


def test_layers_import_downward_only():
    package = ROOT / "hsi_rvm"
    for path in package.rglob("*.py"):
        own = path.relative_to(package).parts[0].removesuffix(".py")
        for dotted, names in re.findall(r"from hsi_rvm(?:\.(\w+)| import (.+))", path.read_text()):
            for other in [dotted] if dotted else names.split(", "):
                assert other == own or LEVEL[other] < LEVEL[own] or not LEVEL[other], (path, other)


def test_fitting_and_reporting_read_no_cube():
    for layer in ("pipeline", "report", "assess", "learn"):
        for path in (ROOT / "hsi_rvm" / layer).rglob("*.py"):
            assert "hsi_rvm.io.cubes" not in path.read_text(), path


def test_no_private_module_of_a_library_is_imported():
    for path in (ROOT / "hsi_rvm").rglob("*.py"):
        assert not re.search(r"(from|import) \w+(\.\w+)*\._", path.read_text()), path
