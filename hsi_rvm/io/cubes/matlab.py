"""MATLAB files: version 5 is loaded whole, and version 7.3 is HDF5 that is read in windows."""

import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from math import prod
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from affine import Affine
from rasterio.crs import CRS
from scipy.io import loadmat
from scipy.io.matlab import MatReadError
from scipy.sparse import csc_array, issparse

from hsi_rvm.arrays import Array
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.cubes.bands import Bands, in_nanometres
from hsi_rvm.io.cubes.cube import Cube, array_cube
from hsi_rvm.io.cubes.gdal_access import our_tags
from hsi_rvm.io.cubes.spectral_data import Strip
from hsi_rvm.io.grid import Grid, Window
from hsi_rvm.legend import Legend

_DAMAGE = (MatReadError, OSError, ValueError, TypeError, IndexError, KeyError, zlib.error)
_SMALL = 100_000  # HDF5 variables up to this many values are loaded at once
_LARGEST_SPARSE = 2**27  # values of a sparse matrix, which is made dense
_WAVELENGTH_NAMES = ("wavelength", "wavelengths", "wl", "wvl", "wavlength", "lambda")
MAP_VARIABLE = "classes"


@dataclass(frozen=True)
class Hdf5Variable:
    """An array in MATLAB's axis order. HDF5 holds it with all axes reversed."""

    path: Path
    key: str
    shape: tuple[int, ...]
    dtype: "np.dtype[Any]"
    chunks: tuple[int, ...]
    matrix_rows: int = 0  # the image's rows, if pixels lie along one axis in column-major order
    pixels_first: bool = False

    def strips(self, windows: Iterable[Window]) -> Iterator[Strip]:
        try:
            with h5py.File(self.path) as file:
                dataset = file[self.key]
                for window in windows:
                    yield Strip(self._read(dataset, window))
        except OSError as error:
            raise _damaged(self.path, error) from error

    def _read(self, dataset: Any, window: Window) -> Array:
        rows, cols = window.slices
        if not self.matrix_rows:
            return np.atleast_3d(dataset[..., cols, rows].T)
        pixels = slice(window.left * self.matrix_rows, window.right * self.matrix_rows)
        spectra = dataset[:, pixels].T if self.pixels_first else dataset[pixels]
        columns = spectra.reshape(window.shape[1], self.matrix_rows, -1)
        return np.asarray(columns.swapaxes(0, 1)[rows])


def _damaged(path: Path, error: Exception) -> HsiRvmError:
    return HsiRvmError(f"{path} is not a whole MATLAB file ({error}). Copy or save it again.")


def _flatten(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, np.ndarray) and value.dtype.names and value.size == 1:
        for field in value.dtype.names:
            yield from _flatten(f"{name}.{field}", value[field].item())
    elif isinstance(value, np.ndarray):
        yield name, value
    elif issparse(value) and prod(value.shape) <= _LARGEST_SPARSE:
        yield name, value.toarray()


def _variables(path: Path) -> dict[str, Any]:
    """Arrays by dotted name."""
    if not h5py.is_hdf5(path):
        contents = loadmat(path, appendmat=False)
        return dict(pair for item in contents.items() for pair in _flatten(*item))
    found: dict[str, Any] = {}

    def note(key: str, item: Any) -> None:
        if "MATLAB_sparse" in item.attrs and "data" in item:
            shape = int(item.attrs["MATLAB_sparse"]), len(item["jc"]) - 1
            matrix = csc_array((item["data"][()], item["ir"][()], item["jc"][()]), shape)
            matrix.check_format()
            found.update(_flatten(key.replace("/", "."), matrix))
        if not isinstance(item, h5py.Dataset) or key.startswith("#") or not item.ndim:
            return
        if item.attrs.get("MATLAB_class") not in (b"char", b"cell"):
            chunks = (item.chunks or (1,) * item.ndim)[::-1]
            lazy = Hdf5Variable(path.absolute(), key, item.shape[::-1], item.dtype, chunks)
            found[key.replace("/", ".")] = item[()].T if item.size <= _SMALL else lazy

    with h5py.File(path) as file:
        file.visititems(note)
    return found


def _small(variables: dict[str, Any], *names: str) -> Array | None:
    """The first array in memory by one of these names, flattened."""
    for dotted, value in variables.items():
        _, _, name = dotted.rpartition(".")
        if name.lower() in names and isinstance(value, np.ndarray) and value.size:
            return value.ravel()
    return None


def _image_size(variables: dict[str, Any]) -> tuple[int, int] | None:
    rows = _small(variables, "nrow", "nrows")
    cols = _small(variables, "ncol", "ncols")
    return None if rows is None or cols is None else (int(rows[0]), int(cols[0]))


def _is_matrix(shape: tuple[int, ...], size: tuple[int, int] | None) -> bool:
    """Whether all pixels of an image of this size lie along one of two axes."""
    return len(shape) == 2 and size is not None and prod(size) in shape


def _fits(value: Any, size: tuple[int, int] | None, labels: bool) -> bool:
    shape = value.shape
    if value.dtype.kind not in "uifb" or 0 in shape:
        return False
    if not labels:
        return len(shape) == 3 or (_is_matrix(shape, size) and min(shape) > 1)
    if _is_matrix(shape, size) and shape != size:
        return 1 in shape
    fractions = isinstance(value, np.ndarray) and value.dtype.kind == "f" and (value % 1 > 0).any()
    return len(shape) == 2 and min(shape) > 1 and not fractions


def _candidates(variables: dict[str, Any], labels: bool | None) -> list[str]:
    size = _image_size(variables)
    label_images = [name for name, value in variables.items() if _fits(value, size, labels=True)]
    if labels:
        return label_images
    cubes = [name for name, value in variables.items() if _fits(value, size, labels=False)]
    # A colour picture often lies beside the cube.
    cubes = [name for name in cubes if variables[name].shape[2:] != (3,)] or cubes
    return label_images if labels is None and not cubes else cubes


def _choose(path: Path, variables: dict[str, Any], wanted: str | None, labels: bool | None) -> str:
    """`labels` is None when either a cube or labels will do."""
    if wanted is not None and wanted in variables:
        return wanted
    is_our_map = {MAP_VARIABLE, "class_ids"} <= set(variables)
    if wanted is None and is_our_map and labels is not False:
        return MAP_VARIABLE
    fitting = _candidates(variables, labels)
    if wanted is None and len(fitting) == 1:
        return fitting[0]
    what = "label image" if labels else "cube"
    if wanted is not None:
        cause = f"no variable named {wanted!r}"
    else:
        cause = f"more than one {what}" if fitting else f"no {what}"
    listing = ", ".join(f"{name} {variables[name].shape}" for name in fitting or variables)
    raise HsiRvmError(
        f"{path} holds {cause}. It has: {listing[:600] or 'no arrays'}. "
        f"Name one as {path.name}:NAME, or give another file."
    )


def _lazy_cube(name: str, value: Hdf5Variable, shape: tuple[int, ...], chunk: Any) -> Cube:
    if len(shape) not in (2, 3):
        raise HsiRvmError(f"{name} has shape {shape}. Give (rows, cols, bands).")
    grid = Grid(shape[0], shape[1])
    bands = Bands.plain(shape[2] if len(shape) == 3 else 1)
    return Cube(name, "", grid, bands, value.dtype, value, chunk=chunk, column_major=True)


def _matrix_cube(name: str, value: Any, size: tuple[int, int]) -> Cube:
    """Of (pixels, bands) or (bands, pixels), with the pixels in column-major order."""
    rows, cols = size
    pixels_first = value.shape[1] != rows * cols
    if isinstance(value, np.ndarray):
        spectra = value if pixels_first else value.T
        return array_cube(spectra.reshape((rows, cols, -1), order="F"), name)
    bands = value.shape[1] if pixels_first else value.shape[0]
    reader = replace(value, matrix_rows=rows, pixels_first=pixels_first)
    return _lazy_cube(name, reader, (rows, cols, bands), chunk=(rows, 1))


def _as_cube(name: str, value: Any, size: tuple[int, int] | None) -> Cube:
    if size and value.shape != size and _is_matrix(value.shape, size):
        return _matrix_cube(name, value, size)
    if isinstance(value, np.ndarray):
        return array_cube(value, name)
    return _lazy_cube(name, value, value.shape, value.chunks[:2])


def _with_map_details(cube: Cube, variables: dict[str, Any]) -> Cube:
    """Restore what `write_matlab` saves beside a map."""
    ids = variables["class_ids"].ravel().tolist()
    names = [str(cell.item()) for cell in variables["class_names"].ravel()]
    colours = [tuple(row) for row in variables["class_colours"].tolist()]
    crs = _small(variables, "crs_wkt")
    transform = _small(variables, "geotransform")
    grid = Grid(
        *cube.grid.shape,
        None if crs is None else CRS.from_wkt(crs[0]),
        None if transform is None else Affine.from_gdal(*transform),
    )
    legend = Legend(dict(zip(ids, names, strict=True)), dict(zip(ids, colours, strict=True)))
    return replace(cube, grid=grid, legend=legend, nodata=variables["nodata"].item())


def open_matlab(path: Path, variable: str | None, labels: bool | None) -> Cube:
    try:
        variables = _variables(path)
    except _DAMAGE as error:
        raise _damaged(path, error) from error
    name = _choose(path, variables, variable, labels)
    cube = _as_cube(str(path), variables[name], _image_size(variables))
    centres = _small(variables, *_WAVELENGTH_NAMES)
    if centres is not None and len(centres) == cube.bands.count and centres.dtype.kind in "uif":
        wavelengths, _ = in_nanometres(centres.astype(float), None)
        cube = replace(cube, bands=Bands.plain(len(centres), wavelengths))
    if {"class_ids", "class_names", "class_colours", "nodata"} <= set(variables):
        cube = _with_map_details(cube, variables)
    texts = {
        key: str(value[0])
        for key, value in variables.items()
        if value.dtype.kind == "U" and value.size
    }
    return replace(cube, format="MATLAB", files=(path,), part=name, tags=our_tags(texts))
