"""What starting the command imports."""

import subprocess
import sys

import click
import pytest

from hsi_rvm.cli.main import cli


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


@pytest.mark.parametrize("name", cli.commands)
def test_no_repeated_flag_is_dropped(name, refused):
    for option in cli.commands[name].params:
        if isinstance(option, click.Option) and not (option.multiple or option.is_flag):
            first, last = option.opts[0], option.opts[-1]
            refused([name, first, 1, last, 2], f"{last} is given 2 times", status=2)


def test_two_new_names_for_one_class_are_refused(refused):
    refused(["train", "--rename", "a=b", "--rename", "a=c"], "two new names", status=2)
