"""ENVI headers: a small typed parser."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.cubes.bands import Bands, in_nanometres
from hsi_rvm.io.text import read_text

_LAYOUT_KEYS = (
    "samples",
    "lines",
    "bands",
    "data type",
    "interleave",
    "byte order",
    "header offset",
)
# ENVI has no way to quote these, so class names carry their full-width twins.
_RESERVED = ",{}"
_TWINS = "\uff0c\uff5b\uff5d"
ESCAPE = str.maketrans(_RESERVED, _TWINS)
UNESCAPE = str.maketrans(_TWINS, _RESERVED)


@dataclass(frozen=True)
class Header:
    name: str
    entries: dict[str, str]  # lower-case keys; values without their braces; no blank values

    @classmethod
    def parse(cls, name: str, text: str) -> "Header":
        lines = (line for line in text.split("\n") if not line.lstrip().startswith(";"))
        entries: dict[str, str] = {}
        for line in lines:
            key, _, rest = line.partition("=")
            key = header_key(key)
            rest = rest.strip()
            value = _braced(rest, lines) if rest.startswith("{") else rest
            if value is None:
                raise HsiRvmError(f"{name}: '{key}' has no closing brace. Add the '}}'.")
            if not value:
                continue
            if key in _LAYOUT_KEYS and entries.get(key, value).lower() != value.lower():
                raise HsiRvmError(f"{name} gives '{key}' two values. Delete the wrong one.")
            entries[key] = value
        return cls(name, entries)

    def word(self, key: str, default: str | None = None) -> str:
        value = self.entries.get(key, default)
        if value is None:
            raise HsiRvmError(f"{self.name} does not give '{key}'. Add a line '{key} = ...'.")
        word, _, _comment = value.partition(";")
        return word.strip().lower()

    def integer(self, key: str, default: int | None = None) -> int:
        word = self.word(key, None if default is None else str(default))
        if not re.fullmatch(r"\+?[0-9]{1,30}(\.0*)?", word):
            raise HsiRvmError(
                f"{self.name}: '{key} = {word[:40]}' must be a whole number, 0 or more."
            )
        return int(word.partition(".")[0])

    def words(self, key: str) -> list[str]:
        items = [item.strip() for item in self.entries.get(key, "").split(",")]
        return items if items[-1] else items[:-1]

    def numbers(self, key: str, count: int | None = None) -> Array | None:
        if key not in self.entries:
            return None
        listing, _, _comment = self.entries[key].partition(";")
        try:
            values = np.array(listing.replace(",", " ").split(), float)
        except ValueError as error:
            raise HsiRvmError(f"{self.name}: '{key}' must hold numbers ({error!s:.80}).") from error
        if count is not None and len(values) != count:
            raise HsiRvmError(
                f"{self.name}: '{key}' has {len(values)} values where {count} are needed. "
                "Correct the list or 'bands', and write decimals with a point."
            )
        return values

    def number(self, key: str) -> float | None:
        values = self.numbers(key, 1)
        return None if values is None else float(values[0])

    def bands(self, count: int) -> Bands:
        names = self.words("band names")
        if len(names) != count:
            names = []
        centres = self.numbers("wavelength", count)
        fwhm = self.numbers("fwhm", count)
        centres, fwhm = in_nanometres(centres, fwhm, self.word("wavelength units", ""), names)
        gains, offsets = self._scaling(count)
        good = self._listed("bbl", count, 1) != 0
        return Bands(gains, offsets, good, centres, fwhm, tuple(names))

    def _listed(self, key: str, count: int, default: float) -> Array:
        values = self.numbers(key, count)
        if values is not None and not np.isfinite(values).all():
            raise HsiRvmError(f"{self.name}: '{key}' must hold finite numbers. Correct it.")
        return np.full(count, float(default)) if values is None else values

    def _scaling(self, count: int) -> tuple[Array, Array]:
        """Reflectance gains, the scale factor and radiance gains each scale the stored values."""
        if "data reflectance gain values" in self.entries:
            return (
                self._listed("data reflectance gain values", count, 1),
                self._listed("data reflectance offset values", count, 0),
            )
        gains = self._listed("data gain values", count, 1)
        offsets = self._listed("data offset values", count, 0)
        factor = self._listed("reflectance scale factor", 1, 1)[0] or 1
        if factor == 1 or np.allclose(gains * factor, 1):
            return gains, offsets
        if np.median(gains) < 1:  # they lead to radiance, and the factor to reflectance
            return np.full(count, 1 / factor), np.zeros(count)
        return gains / factor, offsets / factor


def _braced(first: str, lines: Iterator[str]) -> str | None:
    """A value that opens with a brace on its `first` line, or None if it never closes."""
    parts = [first.removeprefix("{")]
    while "}" not in parts[-1]:
        more = next(lines, None)
        if more is None:
            return None
        parts.append(more)
    inside, _, _ = " ".join(parts).rpartition("}")
    return inside.strip()


def header_key(key: str) -> str:
    return " ".join(key.lower().replace("_", " ").split())


def header_text(path: Path) -> str:
    """Instruments write the odd Latin-1 byte. Escaped, such bytes keep class names apart."""
    return read_text(path, errors="backslashreplace")


def read_header(path: Path) -> Header:
    return Header.parse(str(path), header_text(path))
