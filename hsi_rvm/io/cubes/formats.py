"""Which format a raster is in, and so which module opens it."""

import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.cubes import envi, gdal
from hsi_rvm.io.cubes.cube import Cube, array_cube
from hsi_rvm.io.cubes.envi_header import header_text, read_header
from hsi_rvm.io.cubes.legends import legend_beside
from hsi_rvm.io.cubes.products import dlr, lab
from hsi_rvm.io.sources import Source, is_from, is_path, locate

_CONTAINERS = (b"\x89HDF", b"CDF\1", b"CDF\2")
_SELF_DESCRIBING = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+", b"EHFA")
_CONTAINER_SUFFIXES = (".h5", ".he5", ".hdf5", ".nc")


def _open_container(
    path: Path, member: str | None, variable: str | None, labels: bool | None, bands: int | None
) -> Cube:
    from hsi_rvm.io.cubes.hdf5 import read_container  # h5py is slow to import
    from hsi_rvm.io.cubes.products.hdf_products import open_container

    return open_container(read_container(path, member), variable, labels, bands)


def _is_esri_header(header: Path) -> bool:
    return "nrows" in header_text(header)[:2000].lower().split()


def _open_file(
    path: Path, variable: str | None = None, labels: bool | None = None, bands: int | None = None
) -> Cube:
    if path.suffix.lower() == ".mat":
        from hsi_rvm.io.cubes.matlab import open_matlab  # SciPy and h5py are slow to import

        return open_matlab(path, variable, labels)
    header = path if path.suffix.lower() == ".hdr" else None
    data = envi.find_data(header) if header else path
    signature = b""
    if data.is_file():
        header = header or envi.find_header(data)
        with data.open("rb") as file:
            signature = file.read(4)
    named_as_container = data.suffix.lower() in _CONTAINER_SUFFIXES and not header
    if signature in _CONTAINERS or named_as_container:
        return _open_container(data, None, variable, labels, bands)
    if header and signature not in _SELF_DESCRIBING and not _is_esri_header(header):
        return envi.open_envi(read_header(header), data)
    return gdal.open_gdal(data, variable, header)


def _has_content(file: Path) -> bool:
    return file.is_file() and file.stat().st_size > 0


def _delivery(path: Path) -> dlr.Delivery:
    if path.is_dir():
        files = filter(_has_content, [*path.glob("*"), *path.glob("*/*")])
        names = sorted(file.relative_to(path).as_posix() for file in files)
        return dlr.Delivery(path, names, _open_file)
    try:
        with zipfile.ZipFile(path) as archive:
            names = [member.filename for member in archive.infolist() if member.file_size]
    except zipfile.BadZipFile as error:
        raise HsiRvmError(f"{path} is not a whole zip file. Copy it again.") from error
    return dlr.Delivery(path, names, _open_file)


def _open_package(path: Path, variable: str | None, labels: bool | None, bands: int | None) -> Cube:
    """A folder or zip that holds one product."""
    scan = lab.capture_scan(path) if path.is_dir() else None
    if scan and lab.references_beside(scan):
        return _open_path(scan, None, labels, bands)
    delivery = _delivery(path)
    names = [name for name in delivery.names if not Path(name).name.startswith(".")]
    described = [name for name in names if dlr.METADATA.fullmatch(name)]
    if len(described) == 1:
        return dlr.open_delivery(delivery, described[0])
    containers = [name for name in names if name.lower().endswith(_CONTAINER_SUFFIXES)]
    containers = [name for name in containers if "_RFL_" in name.upper()] or containers
    if len(containers) == 1 and not described:
        if path.is_dir():
            return _open_container(path / containers[0], None, variable, labels, bands)
        return _open_container(path, containers[0], variable, labels, bands)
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


def _open_whole_product(path: Path) -> Cube | None:
    """The EnMAP or DESIS product that this file is a part of, if there is one."""
    part = dlr.PART.fullmatch(path.name)
    if not part:
        return None
    beside = [file.name for file in path.parent.iterdir() if _has_content(file)]
    for name in beside:
        if name.lower() == f"{part[1]}METADATA.XML".lower():
            return dlr.open_delivery(dlr.Delivery(path.parent, beside, _open_file), name)
    return None


def _open_path(path: Path, variable: str | None, labels: bool | None, bands: int | None) -> Cube:
    if path.is_dir() or path.suffix.lower() == ".zip":
        return _open_package(path, variable, labels, bands)
    product = _open_whole_product(path)
    if product:
        return product
    cube = _open_file(path, variable, labels, bands)
    if cube.bands.count == 1:
        return replace(cube, legend=cube.legend | legend_beside(path))
    beside = lab.references_beside(path) if cube.format.startswith("ENVI") else {}
    if not beside:
        return cube
    references = {kind: _open_file(file) for kind, file in beside.items()}
    referenced = lab.referenced(cube, references.get("white"), references.get("dark"))
    return replace(referenced, unreferenced=cube)


def _with_source_bands(cube: Cube, array: Source) -> Cube:
    """rioxarray drops most of what a file says of its bands, but remembers the file."""
    file = array.encoding.get("source")
    if cube.wavelengths is not None or not file or not Path(file).is_file():
        return cube
    numbers = np.asarray(array.coords.get("band", []))
    if numbers.dtype.kind != "i" or numbers.shape != (cube.bands.count,):
        return cube
    stated = _open_file(Path(file)).bands
    if numbers.min() < 1 or numbers.max() > stated.count:
        return cube
    bands = replace(stated.take(numbers - 1), gains=cube.bands.gains, offsets=cube.bands.offsets)
    return replace(cube, bands=bands)


def open_raster(source: Source, labels: bool | None = None, bands: int | None = None) -> Cube:
    """`labels` says whether to look for a label image or a cube in a file that holds both.

    `bands` is their count, if the user has given one.
    """
    if isinstance(source, Cube):
        return source
    if is_path(source):
        path, variable = locate(source)
        return _open_path(path, variable, labels, bands)
    if is_from("xarray", source):
        from hsi_rvm.io.cubes.notebook import xarray_cube

        return _with_source_bands(xarray_cube(source, labels, bands), source)
    if is_from("rasterio", source):
        on_disk = source.mode == "r" and Path(source.name).is_file()
        return open_raster(source.name, labels) if on_disk else gdal.wrap_dataset(source)
    return array_cube(np.asanyarray(source))
