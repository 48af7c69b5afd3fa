"""Laboratory scans, turned into reflectance column by column by white and dark references."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.cubes.envi_header import read_header
from hsi_rvm.io.cubes.spectral_data import Strip
from hsi_rvm.io.grid import Window

log = logging.getLogger(__name__)
_PREFIXES = {"white": "whiteref_", "dark": "darkref_"}


def _headers(folder: Path) -> list[Path]:
    return sorted(file for file in folder.iterdir() if file.suffix.lower() == ".hdr")


def capture_scan(folder: Path) -> Path | None:
    """The scan in a Specim capture folder, or in the folder that holds one."""
    inner = [each for each in folder.iterdir() if each.name.lower() == "capture" and each.is_dir()]
    headers = _headers(inner[0] if inner else folder)
    others = (*_PREFIXES.values(), "refl")
    scans = [file for file in headers if not file.name.lower().startswith(others)]
    return scans[0] if len(scans) == 1 else None


def references_beside(scan: Path) -> dict[str, Path]:
    """Specim's, by "white" and "dark"."""
    headers = {file.name.lower(): file for file in _headers(scan.parent)}
    wanted = {kind: f"{prefix}{scan.stem.lower()}.hdr" for kind, prefix in _PREFIXES.items()}
    return {kind: headers[name] for kind, name in wanted.items() if name in headers}


@dataclass(frozen=True, eq=False)
class _Referenced:
    scan: Cube
    dark: Array  # (bands, cols), as a scan's lines lie
    gain: Array

    def strips(self, windows: Iterable[Window]) -> Iterator[Strip]:
        windows = list(windows)
        return map(self._reflectance, self.scan.strips(windows), windows)

    def _reflectance(self, strip: Strip, window: Window) -> Strip:
        lines = strip.stored.swapaxes(1, 2)
        _, cols = window.slices
        values = np.subtract(lines, self.dark[:, cols], dtype=np.float32)
        values *= self.gain[:, cols]
        missing = self.scan.missing(lines)
        if missing is not None:
            values[missing] = np.nan
        # Fill is one value in all bands only before it is referenced, so it is masked now.
        # A pixel that lacks only some bands keeps the others.
        valid = self.scan.valid(strip, np.arange(self.scan.bands.count))
        covered = valid | np.isnan(values).any(axis=1)
        if strip.covered is not None:
            covered &= strip.covered
        return Strip(values.swapaxes(1, 2), covered)


def _mean_line(reference: Cube, scan: Cube) -> Array:
    if reference.shape[1:] != scan.shape[1:]:
        raise HsiRvmError(
            f"{reference.name} has {reference.shape[1:]} columns and bands, but {scan.name} has "
            f"{scan.shape[1:]}. Give references of the same camera settings."
        )
    total = np.zeros(reference.shape[1:])
    windows = reference.split(reference.grid.whole)
    for window, strip in zip(windows, reference.strips(windows), strict=True):
        total[window.slices[1]] += strip.stored.sum(axis=0, dtype=float)
    return np.asarray(total.T / reference.grid.rows)


def _exposure(cube: Cube) -> float | None:
    headers = (file for file in cube.files if file.suffix.lower() == ".hdr")
    return next((read_header(file).number("tint") for file in headers), None)


def _exposure_ratio(white: Cube, scan: Cube) -> float:
    ours = _exposure(scan)
    theirs = _exposure(white)
    return theirs / ours if ours and theirs else 1


def referenced(scan: Cube, white: Cube | None, dark: Cube | None) -> Cube:
    """(scan - dark) / (white - dark). An element that the white does not light has no data."""
    _, cols, bands = scan.shape
    darkness = _mean_line(dark, scan) if dark else np.zeros((bands, cols))
    if white is None:
        log.warning("%s has no white reference, so its values are not reflectance.", scan.name)
        gain = np.ones_like(darkness)
    else:
        span = _mean_line(white, scan) - darkness
        gain = _exposure_ratio(white, scan) / np.where(span > 0, span, np.nan)
    reader = _Referenced(
        scan, np.array(darkness, np.float32, order="C"), np.array(gain, np.float32, order="C")
    )
    return replace(
        scan,
        bands=scan.bands.unscaled(),
        dtype=np.dtype(np.float32),
        reader=reader,
        files=tuple(file for each in (scan, white, dark) if each for file in each.files),
        nodata=None,
        mask=None,
        clouds=None,
    )
