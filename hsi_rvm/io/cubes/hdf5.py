"""HDF5 and netCDF files, as labelled arrays."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.cubes.conventions import variable_cube
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.cubes.raw import AXES, RawReader, unpacked
from hsi_rvm.io.cubes.variables import SlicedReader, Variable, text
from hsi_rvm.quiet import without_warnings

_DAMAGE = (OSError, ValueError, TypeError, KeyError, IndexError, RuntimeError)
_LINKS = ("DIMENSION_LIST", "REFERENCE_LIST")
_CHUNK_CACHE = 16 * 2**20


@dataclass(frozen=True)
class _Hdf5Store:
    path: Path
    member: str | None  # of a zip
    key: str
    offset: int | None = None  # where the array lies in the file, if it is in one plain piece

    @contextmanager
    def open(self) -> Iterator[Any]:
        path = unpacked(self.path, self.member) if self.member else self.path
        with h5py.File(path, rdcc_nbytes=_CHUNK_CACHE) as file:
            yield file[self.key]


@dataclass(frozen=True)
class _ClassicStore:
    """netCDF 3. The file is mapped afresh for each slice, so that no pages stay in memory."""

    path: Path
    key: str

    @contextmanager
    def open(self) -> Iterator[Any]:
        yield self

    def __getitem__(self, index: Any) -> Any:
        with _classic_file(self.path) as file:
            return np.array(file.variables[self.key].data[index])


@contextmanager
def _classic_file(path: Path) -> Iterator[Any]:
    from scipy.io import netcdf_file  # slow to import

    file = netcdf_file(path, mmap=True)
    try:
        yield file
    finally:
        with without_warnings("Cannot close"):
            file.close()


@dataclass(frozen=True, eq=False)
class Container:
    """A file's arrays by their paths, and the attributes of its groups; the root's path is ""."""

    path: Path
    format: str
    variables: dict[str, Variable]
    groups: Mapping[str, Mapping[str, Any]]

    def cube(self, variable: Variable, axes: tuple[int, ...]) -> Cube:
        cube = variable_cube(variable, self.variables, axes, str(self.path), self.format)
        reader = _raw_reader(cube, variable, axes) or cube.reader
        return replace(cube, reader=reader, files=(self.path,))


def _attributes(item: Any) -> dict[str, Any]:
    found = {}
    for key in set(item.attrs) - set(_LINKS):
        with suppress(OSError, TypeError):  # a type that h5py cannot read
            found[key.lower()] = item.attrs[key]
    return found


def _raw_reader(cube: Cube, variable: Variable, axes: tuple[int, ...]) -> RawReader | None:
    """For an array that lies in one plain piece. h5py lets only one thread read at a time."""
    store = variable.store
    if not isinstance(store, _Hdf5Store) or store.member or store.offset is None:
        return None
    interleave = next((name for name, own in AXES.items() if own == axes), None)
    flipped = isinstance(cube.reader, SlicedReader) and cube.reader.flipped_rows
    if interleave is None or len(variable.shape) != 3 or flipped:
        return None
    return RawReader(store.path, cube.shape, variable.dtype, interleave, store.offset)


def _last_name(item: Any) -> str:
    return str(item.name.rpartition("/")[2])


def _axis_name(axis: Any) -> str:
    if axis.label:
        return str(axis.label)
    return _last_name(axis[0]) if len(axis) else ""


def _dimensions(dataset: Any, attributes: Mapping[str, Any]) -> tuple[str, ...]:
    names = list(map(_axis_name, dataset.dims))
    listed = re.findall(r"\w+", text(attributes.get("dimension_labels", "")))
    if not any(names) and len(listed) == dataset.ndim:
        names = listed
    if dataset.ndim == 1 and dataset.is_scale:
        names = [_last_name(dataset)]
    return tuple(name.lower() for name in names)


def _plain_offset(dataset: Any) -> int | None:
    in_one_piece = dataset.id.get_storage_size() == dataset.nbytes and not dataset.external
    return dataset.id.get_offset() if in_one_piece else None


def _read_hdf5(path: Path, member: str | None) -> Container:
    variables = {}
    groups = {}

    def note(key: str, item: Any) -> None:
        attributes = _attributes(item)
        if not isinstance(item, h5py.Dataset):
            groups[key] = attributes
            return
        is_bare_dimension = "not a netCDF variable" in text(attributes.get("name", ""))
        if item.shape is None or is_bare_dimension:
            return
        variables[key] = Variable(
            key,
            item.shape,
            item.dtype,
            _dimensions(item, attributes),
            attributes,
            _Hdf5Store(path.absolute(), member, key, _plain_offset(item)),
            item.chunks,
            bool(item.compression),
        )

    with h5py.File(unpacked(path.absolute(), member) if member else path) as file:
        note("", file)
        file.visititems(note)
    format_ = "netCDF" if "_ncproperties" in groups[""] else "HDF5"
    return Container(path, format_, variables, groups)


def _read_classic(path: Path) -> Container:
    with _classic_file(path) as file:
        variables = {
            key: Variable(
                key,
                tuple(each.data.shape),
                np.dtype(each.data.dtype),
                tuple(name.lower() for name in each.dimensions),
                {name.lower(): value for name, value in vars(each).items() if name != "data"},
                _ClassicStore(path.absolute(), key),
            )
            for key, each in file.variables.items()
        }
    return Container(path, "netCDF", variables, {"": {}})


def read_container(path: Path, member: str | None = None) -> Container:
    try:
        return _read_hdf5(path, member) if member or h5py.is_hdf5(path) else _read_classic(path)
    except HsiRvmError:
        raise
    except _DAMAGE as error:
        raise HsiRvmError(
            f"{path} is not a whole HDF5 or netCDF file ({error!s:.150}). Copy it again."
        ) from error
