"""The tuned constants: few, in one module, and each in use."""

import re

from scenes import ROOT

from hsi_rvm import defaults
from scripts.benchmarks.heuristics import HEURISTICS

NAMES = [name for name in vars(defaults) if name.isupper()]


def test_there_are_at_most_sixty():
    assert 0 < len(NAMES) <= 60


def test_each_is_used():
    others = (path for path in (ROOT / "hsi_rvm").rglob("*.py") if path.name != "defaults.py")
    words = {word for path in others for word in re.findall(r"\w+", path.read_text("utf-8"))}
    assert set(NAMES) <= words


def test_the_ablation_table_has_each_heuristic_once():
    page = (ROOT / "docs" / "ablation.md").read_text("utf-8")
    table = page[page.index("| Heuristic |") :]
    rows = re.findall(r"^\| (.*?) \|", table, re.MULTILINE)[2:]
    assert rows == [heuristic.name for heuristic in HEURISTICS]
    for heuristic in HEURISTICS:
        if heuristic.patch:
            with heuristic.patch:  # which fails if what it replaces is gone
                pass
