"""What is known of a cube's bands."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from hsi_rvm.arrays import Array

# The character before "m" may be any spelling of micro, a badly decoded one included.
_IN_NAME = re.compile(r"(\d+(?:\.\d*)?)\s*(nm|nanomet|(?:[uµμ\ufffd]|\\xb5)m|micro)", re.IGNORECASE)
_BARE = re.compile(r"\D{0,12}?(\d+(?:\.\d+)?)")
_UNITS = {
    r"nm|nanomet(er|re)s?": 1.0,
    r"([uµμ\ufffd]|\\xb5)m|micromet(er|re)s?|microns?": 1e3,
    r"a|å|[aå]ngstr[oö]ms?": 0.1,
    r"mm|millimet(er|re)s?": 1e6,
    r"cm|centimet(er|re)s?": 1e7,
    r"m|met(er|re)s?": 1e9,
}


@dataclass(frozen=True, eq=False)
class Bands:
    """One entry a band. A value is stored * gain + offset. Lengths are nanometres, or NaN."""

    gains: Array
    offsets: Array
    good: Array  # False where the file's bad band list says so
    wavelengths: Array | None = None
    fwhm: Array | None = None
    names: tuple[str, ...] = ()

    @classmethod
    def plain(cls, count: int, wavelengths: Array | None = None) -> "Bands":
        return cls(np.ones(count), np.zeros(count), np.ones(count, bool), wavelengths)

    @property
    def count(self) -> int:
        return len(self.gains)

    def take(self, index: Array) -> "Bands":
        return Bands(
            self.gains[index],
            self.offsets[index],
            self.good[index],
            None if self.wavelengths is None else self.wavelengths[index],
            None if self.fwhm is None else self.fwhm[index],
            tuple(self.names[band] for band in index) if self.names else (),
        )

    def unscaled(self) -> "Bands":
        """For values to which the gains and offsets have been applied."""
        return replace(self, gains=np.ones(self.count), offsets=np.zeros(self.count))

    def completed_by(self, other: "Bands") -> "Bands":
        """With what another description of the same bands says, where this one is silent."""
        is_scaled = (self.gains != 1).any() or self.offsets.any()
        scaled = self if is_scaled else other
        placed = other if self.wavelengths is None else self
        fwhm = placed.fwhm
        if fwhm is None and other.wavelengths is not None:
            fwhm = other.fwhm
        good = self.good & other.good
        names = self.names or other.names
        return Bands(scaled.gains, scaled.offsets, good, placed.wavelengths, fwhm, names)


def _nanometres_in(units: str) -> float | None:
    word = units.strip().lower()
    return next((size for pattern, size in _UNITS.items() if re.fullmatch(pattern, word)), None)


def _factor(wavelengths: Array, units: str) -> float | None:
    """What takes stated values to nanometres. Headers often name one of nm and um for the other."""
    stated = _nanometres_in(units)
    longest = np.nanmax(wavelengths)
    mistaken = (stated == 1 and longest < 100) or (stated == 1000 and longest > 300)
    return None if mistaken else stated


def _only_count_bands(wavelengths: Array, units: str) -> bool:
    counting = len(wavelengths) > 1 and wavelengths[0] <= 1 and all(np.diff(wavelengths) == 1)
    return counting or units.strip().lower() == "index"


def in_nanometres(
    wavelengths: Array | None, fwhm: Array | None, units: str = "", names: Sequence[str] = ()
) -> tuple[Array | None, Array | None]:
    """Band centres and widths, from a list or else the band names. NaN is a band without one.

    Without credible units, their size tells micrometres from nanometres.
    """
    if wavelengths is None:
        wavelengths = _from_names(names)
        units = ""
    if wavelengths is None or _only_count_bands(wavelengths, units):
        return None, None
    known = np.isfinite(wavelengths) & (wavelengths > 0)
    if not known.any():
        return None, None
    wavelengths = np.where(known, wavelengths, np.nan)
    if units.strip().lower().startswith("wavenumber"):
        return 1e7 / wavelengths.clip(1e-9), None
    stated = _factor(wavelengths, units)
    guessed = 1000 if np.nanmax(wavelengths) < 100 else 1
    factor = stated or guessed
    if fwhm is None or not (np.isfinite(fwhm[known]) & (fwhm[known] > 0)).all():
        return wavelengths * factor, None
    widest_in_micrometres = 1 if factor == 1000 else 0.2
    guessed_for_widths = 1000 if fwhm[known].max() < widest_in_micrometres else 1
    return wavelengths * factor, np.where(known, fwhm, np.nan) * (stated or guessed_for_widths)


def _from_names(names: Sequence[str]) -> Array | None:
    with_units = [_IN_NAME.search(name) for name in names]
    if sum(map(bool, with_units)) > len(names) / 2:
        return np.array([found[1] if found else np.nan for found in with_units], float)
    bare = [_BARE.fullmatch(name.strip()) for name in names]
    if not names or not all(bare):
        return None
    values = np.array([found[1] for found in bare if found], float)
    # "Band 301" counts bands; "560.84" and "400, 410, 420" measure them.
    has_decimals = (values % 1).any()
    takes_strides = values.min() >= 300 and np.median(np.diff(values, prepend=0)) > 1
    return values if has_decimals or takes_strides else None


def runs(indices: Array) -> list[slice]:
    """Band indices as ascending slices, which index a strip without copying it."""
    ordered = np.unique(indices)
    parts = np.split(ordered, np.flatnonzero(np.diff(ordered) > 1) + 1)
    return [slice(part[0], part[-1] + 1) for part in parts if len(part)]


def numbered(indices: Array) -> str:
    """Band indices as the user counts them: "1-3, 9"."""
    ends = ((run.start + 1, run.stop) for run in runs(indices))
    return ", ".join(f"{first}-{last}" if last > first else f"{first}" for first, last in ends)
