"""Telling the user which keyword they meant."""

import difflib
import inspect
from collections.abc import Callable, Sequence
from functools import wraps
from typing import ParamSpec, TypeVar

from hsi_rvm.errors import KeywordError

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


def nearest_name(given: str, known: Sequence[str]) -> str | None:
    """The known name that `given` is most likely a slip for, if any is close."""
    matches = difflib.get_close_matches(given.lower(), known, n=1)
    return matches[0] if matches else None


def checks_keywords(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Make a mistyped keyword name the nearest right one."""
    parameters = inspect.signature(function).parameters.values()
    named = [each.name for each in parameters if each.kind != each.VAR_POSITIONAL]
    known = [name for name in named if name != "self"]
    title = function.__qualname__.removesuffix(".__init__")

    @wraps(function)
    def checked(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Result:
        for keyword in keywords:
            if keyword in known:
                continue
            nearest = nearest_name(keyword, known)
            hint = f"Did you mean '{nearest}'?" if nearest else f"It has: {', '.join(known)}."
            raise KeywordError(f"{title}() has no keyword '{keyword}'. {hint}")
        return function(*arguments, **keywords)

    return checked
