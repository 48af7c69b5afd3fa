"""Synthetic scenes, and writers that owe nothing to the package."""

import csv
from pathlib import Path
from typing import NamedTuple

import h5py
import numpy as np
import rasterio
import shapely
from pyogrio import raw

from scripts.common.sample_files import CRS, TRANSFORM

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared" / "data"
PINES = ROOT / "hsi_rvm" / "data" / "indian_pines"
RELEASED = ROOT / "tests" / "models"

ENVI_TYPES = {"u1": 1, "i2": 2, "i4": 3, "f4": 4, "f8": 5, "u2": 12, "u4": 13, "i8": 14, "u8": 15}
ENVI_AXES = {"bsq": (2, 0, 1), "bil": (0, 2, 1), "bip": (0, 1, 2)}


class Scene(NamedTuple):
    cube: np.ndarray
    truth: np.ndarray
    sparse: np.ndarray
    wavelengths: np.ndarray


def make_scene(rows=70, cols=90, bands=24, ids=(1, 2, 5, 9), noise=260, field=15, seed=0):
    """Square fields of smooth spectra, with enough noise that spatial context helps."""
    rng = np.random.default_rng(seed)
    x = np.linspace(0, 1, bands)
    spectra = np.array([3000 + 200 * np.sin(x * (3 + 2 * k) + k) for k in range(len(ids))])
    row, col = np.indices((rows, cols)) // field
    which = (row * (1 + len(ids) // 3) + col) % len(ids)
    cube = (spectra[which] + rng.normal(0, noise, (rows, cols, bands))).astype(np.int16)
    truth = np.array(ids, np.min_scalar_type(max(ids)))[which]
    return Scene(
        cube, truth, truth * (rng.random(truth.shape) < 0.03), 400 + 20.0 * np.arange(bands)
    )


EASY = make_scene(40, 45, noise=40)


def read_raster(path):
    with rasterio.open(path) as dataset:
        return dataset.read().transpose(1, 2, 0).squeeze()


def envi_header(array, interleave="bsq"):
    rows, cols, bands = np.atleast_3d(array).shape
    return (
        f"ENVI\nsamples = {cols}\nlines = {rows}\nbands = {bands}\n"
        f"data type = {ENVI_TYPES[array.dtype.str[1:]]}\ninterleave = {interleave}\n"
    )


def write_envi(data, array, extra="", interleave="bsq", header=None):
    header = Path(header or Path(data).with_suffix(".hdr"))
    np.atleast_3d(array).transpose(ENVI_AXES[interleave]).tofile(data)
    header.write_text(envi_header(array, interleave) + extra, encoding="utf-8")
    return header


def write_mat73(path, **variables):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, array in variables.items():
            file[name] = np.atleast_2d(array).T
    return path


def centre(row, col):
    return shapely.Point(TRANSFORM.c + 30 * (col + 0.5), TRANSFORM.f - 30 * (row + 0.5))


def box(top, bottom, left, right):
    x, y = TRANSFORM.c, TRANSFORM.f
    return shapely.box(x + 30 * left, y - 30 * bottom, x + 30 * right, y - 30 * top)


def write_vectors(path, shapes, crs=CRS, layer=None, **fields):
    columns = [np.array(v, object if isinstance(v[0], str) else None) for v in fields.values()]
    kinds = {shape.geom_type for shape in shapes}
    kind = kinds.pop() if len(kinds) == 1 else "Unknown"
    wkb = shapely.to_wkb(shapes)
    raw.write(str(path), wkb, columns, list(fields), crs=crs, geometry_type=kind, layer=layer)
    return path


def read_csv(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return {name: cells for name, *cells in zip(*csv.reader(file), strict=True)}
