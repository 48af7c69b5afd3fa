"""Settings that train quickly, and code run in a new interpreter."""

import subprocess
import sys

QUICK = {"validate": False, "reducer": {"components": 12, "landmarks": 32}}


def python(code, **options):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()
