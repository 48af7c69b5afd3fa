"""What starting the command imports."""

import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("cli", {"numpy", "pydantic"}),
        ("workflows.classify.batch", {"sklearn", "matplotlib", "pydantic"}),
    ],
)
def test_start_up_imports_no_more_than_it_needs(module, unwanted):
    code = f"import sys, hsi_rvm.{module}; print(*sys.modules)"
    assert not unwanted & set(
        subprocess.check_output([sys.executable, "-c", code], text=True).split()
    )
