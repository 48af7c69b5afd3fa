"""Opening a cube or a table of spectra, with what the user says of it."""

from __future__ import annotations  # so that help() shows the types by their short names

import logging
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import dropwhile
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.cubes.bands import Bands, in_nanometres, numbered
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.cubes.formats import open_raster
from hsi_rvm.io.cubes.masks import PolygonMask, RasterMask
from hsi_rvm.io.cubes.products import lab
from hsi_rvm.io.cubes.regrid import Regridded
from hsi_rvm.io.sources import FilePath, Source, files_behind, is_path, is_vector, listed, locate
from hsi_rvm.io.tables.formats import CSV_SUFFIXES, open_table
from hsi_rvm.io.tables.table import SpectraTable
from hsi_rvm.io.text import read_text
from hsi_rvm.keywords import checks_keywords

log = logging.getLogger(__name__)

OPENING_KEYWORDS = ("nodata", "mask", "wavelengths", "white", "dark", "keep_clouds", "layer")


def open_spectral(
    source: Source, labels: bool | None = False, bands: int | None = None
) -> Cube | SpectraTable:
    """As the file itself describes it. `labels` and `bands` are `open_raster`'s."""
    if isinstance(source, SpectraTable):
        return source
    if is_path(source):
        path, part = locate(source)
        table = open_table(path, part)
        if table is not None:
            return table
        if path.suffix.lower() in CSV_SUFFIXES:
            raise HsiRvmError(
                f"{path} is not a table of spectra. It needs a row for each spectrum, and a column "
                "for each band that is headed by its wavelength."
            )
    return open_raster(source, labels, bands)


def as_image(opened: Cube | SpectraTable, remedy: str = "Give a cube.") -> Cube:
    if isinstance(opened, SpectraTable):
        raise HsiRvmError(
            f"{opened.name} is a table of spectra, and has no place on a map. {remedy}"
        )
    return opened


def _with_references(cube: Cube, white: Source, dark: Source, nodata: float | None) -> Cube:
    """The user's references and nodata apply to raw counts, and not to a referenced scan."""
    if white is None and dark is None and nodata is None:
        return cube
    references = {"white": white, "dark": dark}
    if cube.unreferenced:
        cube = cube.unreferenced
        for kind, beside in lab.references_beside(Path(cube.name)).items():
            if references[kind] is None:
                references[kind] = beside
    if nodata is not None:
        cube = replace(cube, nodata=nodata, user_nodata=nodata)
    given = {kind: each for kind, each in references.items() if each is not None}
    if not given:
        return cube
    opened = {kind: open_raster(each, labels=False) for kind, each in given.items()}
    return lab.referenced(cube, opened.get("white"), opened.get("dark"))


def read_wavelengths(path: FilePath) -> list[float]:
    """From a text file of numbers, which may have a title."""
    file, _ = locate(path)
    lines = read_text(file).strip().splitlines()
    untitled = dropwhile(lambda line: not re.match(r"\s*[0-9.]", line), lines)
    words = re.split(r"[\s,;]+", " ".join(untitled))
    try:
        return [float(word) for word in words if word]
    except ValueError as error:
        raise HsiRvmError(
            f"{path} must hold one wavelength a line, and no more ({error!s:.80})."
        ) from error


def _bands_at(wavelengths: ArrayLike, opened: Cube | SpectraTable) -> Bands:
    given = np.asarray(wavelengths, float).ravel()
    if len(given) != opened.bands.count:
        raise HsiRvmError(
            f"{len(given)} wavelengths were given, but {opened.name} has {opened.bands.count} "
            "bands. Give one for each band."
        )
    centres, _ = in_nanometres(given, None)
    return replace(opened.bands, wavelengths=centres, fwhm=None)


def _warn_of_unplaced_bands(opened: Cube | SpectraTable) -> None:
    if opened.wavelengths is not None and np.isnan(opened.wavelengths).any():
        unplaced = np.flatnonzero(np.isnan(opened.wavelengths))
        log.warning("%s: bands %s have no wavelength.", opened.name, numbered(unplaced))


def with_mask(cube: Cube, mask: Source | None) -> Cube:
    if mask is None:
        return cube
    if is_vector(mask):
        files = files_behind(mask)
        return replace(cube, mask=PolygonMask.onto(mask, cube), files=cube.files + files)
    raster = open_raster(mask, labels=True)
    regridded = Regridded.onto(raster, cube)
    return replace(cube, mask=RasterMask(regridded), files=cube.files + raster.files)


def _with_layers(cube: Cube, sources: list[Source]) -> Cube:
    from hsi_rvm.io.cubes.warp import warped  # slow to import

    layers = []
    for number, source in enumerate(sources, 1):
        raster = as_image(open_spectral(source, labels=None), "Give a raster as the layer.")
        if not raster.files:
            raster = replace(raster, name=f"layer {number}")
        layers.append(warped(raster, cube))
    files = tuple(file for layer in layers for file in layer.files)
    return replace(cube, layers=tuple(layers), files=cube.files + files)


@checks_keywords
def open_cube(
    source: Source,
    *,
    nodata: float | None = None,
    mask: Source | None = None,
    wavelengths: ArrayLike | FilePath | None = None,
    white: Source | None = None,
    dark: Source | None = None,
    keep_clouds: bool = False,
    layer: Source | Sequence[Source] = (),
) -> Cube | SpectraTable:
    """Open a file or a sensor product, or wrap an array. No pixels are read yet.

    Parameters
    ----------
    source : path, array (rows, cols, bands), xarray object or rasterio dataset
        "FILE:NAME" picks a variable in a MATLAB, netCDF or HDF5 file.
    nodata : float, optional
        The stored value that means no data, in place of the file's own.
    mask : raster (rows, cols) or polygons, optional
        Pixels where it is 0, or outside the polygons, count as nodata.
    wavelengths : array (bands,) or path, optional
        Band centres in nanometres or micrometres, in place of the file's own.
    white, dark : raster (lines, cols, bands), optional
        A laboratory scan's references, which turn it into reflectance.
    keep_clouds : bool
        Do not mask by the product's cloud flags.
    layer : raster or list of rasters
        Other rasters of the same ground, such as height, on any grid.

    Returns
    -------
    Cube or SpectraTable
        Each has `shape`, `wavelengths` and `read`. A library or a CSV of spectra is a table, of
        shape (spectra, bands), and takes no mask, references or layers.
    """
    if isinstance(wavelengths, str | os.PathLike):
        wavelengths = read_wavelengths(wavelengths)
    opened = open_spectral(source, bands=None if wavelengths is None else np.size(wavelengths))
    layers = listed(layer)
    if isinstance(opened, Cube):
        opened = _with_references(opened, white, dark, nodata)
        if keep_clouds:
            opened = replace(opened, clouds=None)
    elif nodata is not None:
        opened = replace(opened, nodata=nodata, user_nodata=nodata)
    if wavelengths is not None:
        opened = replace(opened, bands=_bands_at(wavelengths, opened))
    if opened is not source:
        _warn_of_unplaced_bands(opened)
    if white is not None or dark is not None:
        as_image(opened, "Leave out --white and --dark.")
    if layers:
        opened = _with_layers(as_image(opened, "It takes no layers."), layers)
    if mask is not None:
        opened = with_mask(as_image(opened, "It takes no mask."), mask)
    return opened
