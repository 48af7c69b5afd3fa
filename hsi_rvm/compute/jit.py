"""The one way that this package compiles a function.

Compiling is most of a first run. So loops are few, and are given their arrays, since making an
array in compiled code is slow to compile.
"""

import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import config

F = TypeVar("F", bound=Callable[..., Any])
REFERENCES: dict[Callable[..., Any], Callable[..., Any]] = {}  # of each compiled loop
_COMPILED_TIERS = ("compute", "features", "learn", "model")


@cache
def _source_digest() -> str:
    """Of all compiled source. numba itself notices a change only in a function's own file."""
    package = Path(__file__).parents[1]
    files = sorted(file for tier in _COMPILED_TIERS for file in (package / tier).glob("*.py"))
    sources = [file.read_bytes() for file in files]
    compiled_sources = [text for text in sources if b"compute.jit" in text or b"numba" in text]
    checksum = zlib.crc32(b"".join(compiled_sources))
    return f"{checksum:08x}"


def _compile(function: F, exactly: bool, **more: bool) -> F:
    function.__qualname__ += f"_{_source_digest()}"  # the cache's files are named after it
    # Sums may be reordered and fused, but NaN and infinity keep their meaning.
    fastmath = False if exactly else {"reassoc", "contract", "nsz"}
    options = {
        "nogil": True,
        "error_model": "numpy",
        "fastmath": fastmath,
        "no_cfunc_wrapper": True,
    }
    try:
        return cast(F, njit(cache=True, **options, **more)(function))
    except RuntimeError:  # neither the install nor the home folder is writable
        return cast(F, njit(**options, **more)(function))


def compiled(reference: Callable[..., Any], exactly: bool = False) -> Callable[[F], F]:
    """Compile on first call, release the GIL, and cache on disk where a folder is writable.

    `reference` does the same in NumPy. The tests compare the two, and it runs in place of the loop
    under NUMBA_DISABLE_JIT. `exactly` rounds every operation just as it is written.
    """

    def decorate(function: F) -> F:
        if getattr(config, "DISABLE_JIT"):  # noqa: B009  (numba sets it as it is imported)
            return cast(F, reference)
        loop = _compile(function, exactly)
        REFERENCES[loop] = reference
        return loop

    return decorate


def inner(function: F) -> F:
    """A part of compiled loops, which Python never calls."""
    return _compile(function, exactly=False, no_cpython_wrapper=True)
