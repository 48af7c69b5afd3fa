"""What the tests of damaged files share. FUZZ_ROUNDS asks for a longer run."""

import os

from hsi_rvm import HsiRvmError

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 150))
ODD = [
    *"{}[]=,;\"'\n\t\0\ufeffé²-.#<",
    *["", "0", "-1", "1e400", "1e-320", "nan", "inf", "9" * 30, "9" * 5000, "0.5", "1e30"],
    *["null", "true", "[]", "{}", '""', "x" * 3000],
]


def survives(parse, path):
    try:
        parse(path)
    except HsiRvmError as error:
        assert len(str(error)) < 900
        return False
    return True
