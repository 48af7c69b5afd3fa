"""Text files in, and users' text out."""

import re
from collections.abc import Sequence
from pathlib import Path

from hsi_rvm import limits
from hsi_rvm.errors import HsiRvmError


def read_text(path: Path, limit: int = limits.TEXT_BYTES, errors: str = "strict") -> str:
    limits.check(path.stat().st_size, limit, f"{path}, bytes", "Check that it is the right file.")
    try:
        text = path.read_text(encoding="utf-8-sig", errors=errors)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise HsiRvmError(
            f"{path}, line {line}: the text is in another encoding than UTF-8. Save it as UTF-8."
        ) from error
    if "\0" in text.rstrip("\0"):
        raise HsiRvmError(f"{path} is binary or UTF-16, not plain text. Save it as UTF-8.")
    return text.rstrip("\0\x1a")


def one_line(text: str) -> str:
    """Text without line breaks or control characters, which would break out of a header."""
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


def spreadsheet_text(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the text as a formula."""
    runs = text.startswith(("=", "+", "-", "@")) and not re.fullmatch(r"-[0-9]+(\.[0-9]+)?", text)
    return f"'{text}" if runs else text


def shortened(names: Sequence[str], most: int = 4) -> str:
    """Such as "water, soil and 3 more"."""
    shown = ", ".join(name[:40] for name in names[:most])
    return f"{shown} and {len(names) - most} more" if len(names) > most else shown
