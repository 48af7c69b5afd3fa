"""What a user may give in place of a file, and how a file's name may point into it."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from hsi_rvm.errors import HsiRvmError

FilePath = str | os.PathLike[str]
# A path, an array, what `open_cube` returns, or an object of xarray, rasterio or GeoPandas.
Source = Any
VECTOR_SUFFIXES = (
    ".gpkg", ".shp", ".geojson", ".json", ".fgb", ".kml", ".kmz", ".gml", ".xml", ".zip",
)  # fmt: skip


def listed(value: Any) -> list[Any]:
    """One source or setting, or several, as a list."""
    return list(value) if isinstance(value, list | tuple) else [value]


def is_path(source: Source) -> bool:
    return isinstance(source, str | os.PathLike)


def is_from(library: str, source: Source) -> bool:
    """Whether it is an object of this library, which need not be installed."""
    return any(kind.__module__.partition(".")[0] == library for kind in type(source).__mro__)


def locate(source: str | os.PathLike[str]) -> tuple[Path, str | None]:
    """The file in "FILE" or "FILE:NAME", and the name of the part of it that is meant."""
    path = Path(source).expanduser()
    file, _, name = str(path).rpartition(":")
    if not path.exists() and Path(file).is_file():
        return Path(file), name
    if not path.exists():
        raise HsiRvmError(f"{source} does not exist. Check the path.")
    return path, None


def files_behind(source: Source) -> tuple[Path, ...]:
    """The file that a source names, if it is a path."""
    if not is_path(source):
        return ()
    path, _ = locate(source)
    return (path,)


def suffix_of(source: Source) -> str:
    """The ending of a source's file, in lower case. Objects in memory have none."""
    files = files_behind(source)
    return files[0].suffix.lower() if files else ""


def file_states(files: Iterable[Path]) -> list[tuple[str, int, int]]:
    """Each file's name, size and time of change. They differ once a file has been saved again."""
    states = set()
    for file in filter(Path.is_file, files):
        status = file.stat()
        states.add((str(file.resolve()), status.st_size, status.st_mtime_ns))
    return sorted(states)


def is_vector(source: Source) -> bool:
    return suffix_of(source) in VECTOR_SUFFIXES or is_from("geopandas", source)


class OpenFiles:
    """Files as they were when they were opened."""

    def __init__(self, files: Iterable[Path]) -> None:
        self._states = {file.absolute(): file_states([file]) for file in files}

    def require_unchanged(self, remedy: str) -> None:
        for file, state in self._states.items():
            if file_states([file]) != state:
                raise HsiRvmError(f"{file} has changed since it was opened. {remedy}")


def is_given(value: object) -> bool:
    """Whether a keyword is set. Arrays have no truth value of their own, and 0 is a value."""
    is_empty_list = isinstance(value, list | tuple) and not value
    return value is not None and value is not False and not is_empty_list
