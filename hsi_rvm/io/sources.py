"""What a user may give in place of a file, and how a file's name may point into it."""

import os
from pathlib import Path
from typing import Any

from hsi_rvm.errors import HsiRvmError

# A path, an array, a `Cube`, or an object of xarray, rasterio or GeoPandas.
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
    """The file in "FILE" or "FILE:NAME", and the name of the variable, dataset or layer."""
    path = Path(source).expanduser()
    file, _, name = str(path).rpartition(":")
    if not path.exists() and Path(file).is_file():
        return Path(file), name
    if not path.exists():
        raise HsiRvmError(f"{source} does not exist. Check the path.")
    return path, None


def is_vector(source: Source) -> bool:
    if is_path(source):
        return locate(source)[0].suffix.lower() in VECTOR_SUFFIXES
    return is_from("geopandas", source)
