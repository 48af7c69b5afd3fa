import re

from scenes import ROOT

# Each layer may import from those before it, and from itself.
LAYERS = [
    ["__version__", "arrays", "errors", "limits", "legend", "progress"],
    ["compute"],
    ["io", "learn", "features", "assess"],
    ["model"],
    ["report", "config"],
    ["classification", "evaluation", "suggestion", "description"],
    ["training"],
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
