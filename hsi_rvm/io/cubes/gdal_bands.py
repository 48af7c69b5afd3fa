"""What a GDAL dataset says of its bands, in any of the places where programs put it."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.cubes.bands import Bands, in_nanometres
from hsi_rvm.io.cubes.envi_header import Header, header_key, header_text

_NUMBER = re.compile(r"\s*\d*\.?\d+([eE][-+]?\d+)?")
_ESRI_WAVELENGTHS = re.compile(r"(?is)^WAVELENGTHS\b(.*)^WAVELENGTHS_END", re.MULTILINE)


def _keys(tags: Mapping[str, str]) -> dict[str, str]:
    return {header_key(key): value.strip("{} ") for key, value in tags.items()}


def _numbers(key: str, by_band: Sequence[dict[str, str]]) -> Array | None:
    found = [_NUMBER.match(tags.get(key, "")) for tags in by_band]
    if not any(found):
        return None
    return np.array([each[0] if each else np.nan for each in found], float)


def _from_band_tags(dataset: Any) -> Bands:
    by_band = [
        _keys(dataset.tags(band, ns="ENVI")) | _keys(dataset.tags(band)) for band in dataset.indexes
    ]
    everywhere = [*by_band, _keys(dataset.tags())]
    units = next(
        (tags["wavelength units"] for tags in everywhere if "wavelength units" in tags), ""
    )
    centres, fwhm = in_nanometres(_numbers("wavelength", by_band), _numbers("fwhm", by_band), units)
    if centres is None:
        imagery = [_keys(dataset.tags(band, ns="IMAGERY")) for band in dataset.indexes]
        centres = _numbers("central wavelength um", imagery)
        centres, fwhm = in_nanometres(centres, _numbers("fwhm um", imagery), "um")
    flags = _numbers("bbl", by_band)
    good = np.ones(dataset.count, bool) if flags is None else flags != 0
    names = tuple(name or "" for name in dataset.descriptions) if any(dataset.descriptions) else ()
    return Bands(np.array(dataset.scales), np.array(dataset.offsets), good, centres, fwhm, names)


def _sidecar(path: Path | None, dataset: Any) -> Header | None:
    """An ENVI header of the same size, or the WAVELENGTHS block of an ESRI one."""
    if path is None:
        return None
    text = header_text(path)
    if block := _ESRI_WAVELENGTHS.search(text):
        return Header(str(path), {"wavelength": block[1]})
    header = Header.parse(str(path), text)
    sizes = {"lines": dataset.height, "samples": dataset.width, "bands": dataset.count}
    fits = all(header.integer(key, size) == size for key, size in sizes.items())
    return header if fits and "bands" in header.entries else None


def describe_bands(dataset: Any, header_file: Path | None) -> tuple[Bands, float | None]:
    """The bands, and any nodata value that only ENVI metadata gives."""
    bands = _from_band_tags(dataset)
    nodata = None
    tagged = Header(dataset.name, _keys(dataset.tags()) | _keys(dataset.tags(ns="ENVI")))
    for header in filter(None, (tagged, _sidecar(header_file, dataset))):
        # GDAL copies these lists whole when it takes some of the bands, and they then fit none.
        with suppress(HsiRvmError):
            bands = bands.completed_by(header.bands(dataset.count))
            if nodata is None:
                nodata = header.number("data ignore value")
    in_names, _ = in_nanometres(None, None, names=bands.names)
    return bands.completed_by(Bands.plain(dataset.count, in_names)), nodata
