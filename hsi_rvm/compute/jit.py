"""The one way that this package compiles a function."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

F = TypeVar("F", bound=Callable[..., Any])


def _compile(function: F, fastmath: set[str] | bool) -> F:
    options = {"nogil": True, "error_model": "numpy", "fastmath": fastmath}
    try:
        return cast(F, njit(cache=True, **options)(function))
    except RuntimeError:  # neither the install nor the home folder is writable
        return cast(F, njit(**options)(function))


def compiled(function: F) -> F:
    """Compile on first call, release the GIL, and cache on disk where a folder is writable.

    Sums may be reordered and fused, but NaN and infinity keep their meaning.
    """
    return _compile(function, {"reassoc", "contract", "nsz"})


def compiled_exactly(function: F) -> F:
    """As `compiled`, with every operation rounded just as it is written."""
    return _compile(function, False)
