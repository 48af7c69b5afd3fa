"""The cache of compiled code."""

import shutil
from pathlib import Path

from running import python
from scenes import ROOT


def test_the_compiled_cache_is_keyed_on_all_compiled_source():
    shutil.copytree(ROOT / "hsi_rvm", "hsi_rvm", ignore=shutil.ignore_patterns("data", "__py*"))
    header = "from hsi_rvm.compute.jit import compiled\n"
    Path("hsi_rvm/learn/caller.py").write_text(
        f"{header}from hsi_rvm.compute.callee import part\n@compiled(int)\ndef outer(): return "
        "part()"
    )
    for value in "12":
        source = f"{header}@compiled(int)\ndef part(): return {value}"
        Path("hsi_rvm/compute/callee.py").write_text(source)
        code = "import sys; sys.dont_write_bytecode = True\n"
        assert python(code + "from hsi_rvm.learn.caller import outer; print(outer())") == value
