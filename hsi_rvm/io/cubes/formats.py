"""Opening a raster: which format it is, and the user's overrides."""

import logging
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.cubes import envi, gdal, libraries
from hsi_rvm.io.cubes.bands import in_nanometres, numbered
from hsi_rvm.io.cubes.cube import Cube, array_cube
from hsi_rvm.io.cubes.envi_header import header_text, read_header
from hsi_rvm.io.cubes.legends import legend_beside
from hsi_rvm.io.cubes.masks import PolygonMask, RasterMask
from hsi_rvm.io.cubes.products import dlr, lab
from hsi_rvm.io.cubes.regrid import Regridded
from hsi_rvm.io.sources import Source, is_from, is_path, is_vector, listed, locate

log = logging.getLogger(__name__)

_CONTAINERS = (b"\x89HDF", b"CDF\1", b"CDF\2")
_SELF_DESCRIBING = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+", b"EHFA")
_CONTAINER_SUFFIXES = (".h5", ".he5", ".hdf5", ".nc")


def _open_container(
    path: Path, member: str | None, variable: str | None, labels: bool | None, bands: int | None
) -> Cube:
    from hsi_rvm.io.cubes.hdf5 import read_container  # h5py is slow to import
    from hsi_rvm.io.cubes.products.hdf_products import open_container

    return open_container(read_container(path, member), variable, labels, bands)


def _open_file(
    path: Path, variable: str | None = None, labels: bool | None = None, bands: int | None = None
) -> Cube:
    if path.suffix.lower() == ".mat":
        from hsi_rvm.io.cubes.matlab import open_matlab  # SciPy and h5py are slow to import

        return open_matlab(path, variable, labels)
    if not labels and (library := libraries.open_library(path, variable)):
        return library
    if not labels and path.suffix.lower() in libraries.TABLE_SUFFIXES:
        raise HsiRvmError(
            f"{path} is not a table of spectra. It needs a row for each spectrum, and a column for "
            "each band that is headed by its wavelength."
        )
    header, data = (path, envi.find_data(path)) if path.suffix.lower() == ".hdr" else (None, path)
    signature = b""
    if data.is_file():
        with data.open("rb") as file:
            signature, header = file.read(4), header or envi.find_header(data)
    if signature in _CONTAINERS or (data.suffix.lower() in _CONTAINER_SUFFIXES and not header):
        return _open_container(data, None, variable, labels, bands)
    if (
        header
        and signature not in _SELF_DESCRIBING
        and "nrows" not in header_text(header)[:2000].lower().split()
    ):
        opened = (
            libraries.open_envi_library if libraries.is_envi_library(header) else envi.open_envi
        )
        return opened(read_header(header), data)
    return gdal.open_gdal(data, variable, header)


def _delivery(path: Path) -> dlr.Delivery:
    if path.is_dir():
        files = (file for pattern in ("*", "*/*") for file in path.glob(pattern))
        names = [
            file.relative_to(path).as_posix()
            for file in files
            if file.is_file() and file.stat().st_size
        ]
        return dlr.Delivery(path, sorted(names), _open_file)
    try:
        with zipfile.ZipFile(path) as archive:
            return dlr.Delivery(
                path, [each.filename for each in archive.infolist() if each.file_size], _open_file
            )
    except zipfile.BadZipFile as error:
        raise HsiRvmError(f"{path} is not a whole zip file. Copy it again.") from error


def _open_package(path: Path, variable: str | None, labels: bool | None, bands: int | None) -> Cube:
    """A folder or zip that holds one product."""
    delivery = _delivery(path)
    names = [name for name in delivery.names if not Path(name).name.startswith(".")]
    described = [name for name in names if dlr.METADATA.fullmatch(name)]
    containers = [name for name in names if name.lower().endswith(_CONTAINER_SUFFIXES)]
    containers = [name for name in containers if "_RFL_" in name.upper()] or containers
    if path.is_dir() and (scan := lab.capture_scan(path)) and lab.references_beside(scan):
        return _open_path(scan, None, labels, bands)
    if len(described) == 1:
        return dlr.open_delivery(delivery, described[0])
    if len(containers) == 1 and not described:
        file, member = (path / containers[0], None) if path.is_dir() else (path, containers[0])
        return _open_container(file, member, variable, labels, bands)
    if described or containers:
        raise HsiRvmError(
            f"{path} holds several products: {', '.join(described or containers)[:300]}. Give one."
        )
    try:
        return gdal.open_gdal(path, variable, None)
    except HsiRvmError as error:
        raise HsiRvmError(
            f"{path} holds no product that is known. Give the cube's own file."
        ) from error


def _open_path(path: Path, variable: str | None, labels: bool | None, bands: int | None) -> Cube:
    if path.is_dir() or path.suffix.lower() == ".zip":
        return _open_package(path, variable, labels, bands)
    if part := dlr.PART.fullmatch(path.name):
        beside = [
            file.name for file in path.parent.iterdir() if file.is_file() and file.stat().st_size
        ]
        wanted = f"{part[1]}METADATA.XML".lower()
        if metadata := next((name for name in beside if name.lower() == wanted), None):
            return dlr.open_delivery(dlr.Delivery(path.parent, beside, _open_file), metadata)
    cube = _open_file(path, variable, labels, bands)
    if cube.bands.count == 1:
        return replace(cube, legend=cube.legend | legend_beside(path))
    if cube.format.startswith("ENVI") and (found := lab.references_beside(path)):
        white, dark = (
            _open_file(found[kind]) if kind in found else None for kind in ("white", "dark")
        )
        return replace(lab.referenced(cube, white, dark), unreferenced=cube)
    return cube


def _with_source_bands(cube: Cube, array: Source) -> Cube:
    """rioxarray drops most of what a file says of its bands, but remembers the file."""
    file, numbers = array.encoding.get("source"), np.asarray(array.coords.get("band", []))
    if cube.wavelengths is not None or not (
        file and Path(file).is_file() and numbers.dtype.kind == "i"
    ):
        return cube
    stated = _open_file(Path(file)).bands
    if (
        numbers.shape != (cube.bands.count,)
        or not 1 <= numbers.min() <= numbers.max() <= stated.count
    ):
        return cube
    stated = replace(stated.take(numbers - 1), gains=cube.bands.gains, offsets=cube.bands.offsets)
    return replace(cube, bands=stated)


def open_raster(source: Source, labels: bool | None = None, bands: int | None = None) -> Cube:
    """`labels` says whether to look for a label image or a cube in a file that holds both.

    `bands` is their count, if the user has given one.
    """
    if isinstance(source, Cube):
        return source
    if is_path(source):
        return _open_path(*locate(source), labels, bands)
    if is_from("xarray", source):
        from hsi_rvm.io.cubes.notebook import xarray_cube

        return _with_source_bands(xarray_cube(source, labels, bands), source)
    if is_from("rasterio", source):
        on_disk = source.mode == "r" and Path(source.name).is_file()
        return open_raster(source.name, labels) if on_disk else gdal.wrap_dataset(source)
    return array_cube(np.asanyarray(source))


def _with_wavelengths(cube: Cube, wavelengths: ArrayLike) -> Cube:
    given = np.asarray(wavelengths, float).ravel()
    if len(given) != cube.bands.count:
        raise HsiRvmError(
            f"{len(given)} wavelengths were given, but {cube.name} has {cube.bands.count} "
            "bands. Give one for each band."
        )
    return replace(
        cube, bands=replace(cube.bands, wavelengths=in_nanometres(given, None)[0], fwhm=None)
    )


def _with_mask(cube: Cube, mask: Source) -> Cube:
    if is_vector(mask):
        files = (locate(mask)[0],) if is_path(mask) else ()
        return replace(cube, mask=PolygonMask.onto(mask, cube), files=cube.files + files)
    regridded = Regridded.onto(open_raster(mask, labels=True), cube)
    return replace(cube, mask=RasterMask(regridded), files=cube.files + regridded.raster.files)


def _with_layers(cube: Cube, sources: list[Source]) -> Cube:
    from hsi_rvm.io.cubes.warp import warped

    layers = []
    for number, source in enumerate(sources, 1):
        raster = open_raster(source)
        if cube.grid.records or raster.grid.records:
            raise HsiRvmError("A table of spectra has no place on a map, so it takes no layers.")
        layers.append(
            warped(raster if raster.files else replace(raster, name=f"layer {number}"), cube)
        )
    files = tuple(file for layer in layers for file in layer.files)
    return replace(cube, layers=tuple(layers), files=cube.files + files)


def open_cube(
    source: Source,
    *,
    nodata: float | None = None,
    mask: Source | None = None,
    wavelengths: ArrayLike | None = None,
    white: Source | None = None,
    dark: Source | None = None,
    keep_clouds: bool = False,
    layer: Source | Sequence[Source] = (),
) -> Cube:
    """Open a file or product, or wrap an array of (rows, cols, bands). No pixels are read yet.

    "FILE:NAME" picks a variable in a MATLAB, netCDF or HDF5 file. `nodata`, in stored units, and
    `wavelengths` replace the file's own. Pixels where the raster `mask` is 0, or outside its
    polygons, count as nodata. `white` and `dark` are a lab scan's references. Each
    `layer` is another raster of the same ground, such as height.
    """
    cube = open_raster(
        source, labels=False, bands=None if wavelengths is None else np.size(wavelengths)
    )
    found = cube.unreferenced
    if found and (nodata is not None or white is not None or dark is not None):
        beside = lab.references_beside(Path(found.name))
        white, dark = (
            beside.get(kind) if given is None else given
            for kind, given in (("white", white), ("dark", dark))
        )
        cube = found
    if nodata is not None:
        cube = replace(cube, nodata=nodata)
    if white is not None or dark is not None:
        cube = lab.referenced(
            cube, *(None if each is None else open_raster(each, False) for each in (white, dark))
        )
    if keep_clouds:
        cube = replace(cube, clouds=None)
    if wavelengths is not None:
        cube = _with_wavelengths(cube, wavelengths)
    if cube is not source and cube.wavelengths is not None and np.isnan(cube.wavelengths).any():
        log.warning(
            "%s: bands %s have no wavelength.",
            cube.name,
            numbered(np.flatnonzero(np.isnan(cube.wavelengths))),
        )
    if layers := listed(layer):
        cube = _with_layers(cube, layers)
    return cube if mask is None else _with_mask(cube, mask)
