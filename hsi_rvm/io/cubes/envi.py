"""ENVI cubes and classifications, read by position."""

from math import prod
from pathlib import Path

import numpy as np

from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.cubes.cube import Cube, check_size
from hsi_rvm.io.cubes.envi_header import UNESCAPE, Header
from hsi_rvm.io.cubes.envi_place import header_grid
from hsi_rvm.io.cubes.gdal_access import our_tags
from hsi_rvm.io.cubes.raw import AXES, RawReader
from hsi_rvm.legend import Legend

DATA_TYPES = {1: "u1", 2: "i2", 3: "i4", 4: "f4", 5: "f8", 12: "u2", 13: "u4", 14: "i8", 15: "u8"}
_DATA_SUFFIXES = {
    "", ".img", ".dat", ".bin", ".raw", ".cube", ".bsq", ".bil", ".bip", ".envi", ".gz", ".sli",
}  # fmt: skip
# Files that share a cube's stem without being its data.
_COMPANIONS = {
    ".aux", ".cpg", ".csv", ".dbf", ".enp", ".geojson", ".gpkg", ".hdr", ".jp2", ".jpeg", ".jpg",
    ".json", ".log", ".mat", ".npz", ".ovr", ".pdf", ".pgw", ".png", ".prj", ".qml", ".roi", ".shp",
    ".shx", ".sta", ".stx", ".tfw", ".toml", ".txt", ".vrt", ".xml",
}  # fmt: skip


def find_header(data: Path) -> Path | None:
    if data.suffix.lower() in _COMPANIONS:
        return None
    headers = [path for path in data.parent.iterdir() if path.suffix.lower() == ".hdr"]
    for stem in (data.name, data.stem):
        found = [header for header in headers if header.stem == stem and header.is_file()]
        if found:
            return min(found)
    return None


def _may_describe(header: Path, path: Path) -> bool:
    same_stem = header.stem.lower() in (path.name.lower(), path.stem.lower())
    if not same_stem or path.suffix.lower() in _COMPANIONS or not path.is_file():
        return False
    return find_header(path) in (header, None)


def find_data(header: Path) -> Path:
    possible = sorted(path for path in header.parent.iterdir() if _may_describe(header, path))
    usual = [
        path
        for path in possible
        if path.name == header.stem or path.suffix.lower() in _DATA_SUFFIXES
    ]
    found = usual or possible
    if not found:
        raise HsiRvmError(
            f"{header} is a header without its data file. "
            f"Put the data beside it, as '{header.stem}' or '{header.stem}.img'."
        )
    if len(found) > 1:
        names = " and ".join(path.name for path in found)
        raise HsiRvmError(f"{header} could describe {names}. Give the data file's path instead.")
    return found[0]


def _check_length(reader: RawReader) -> None:
    count = prod(reader.shape)
    needed = count * reader.dtype.itemsize
    actual = reader.plain_file().stat().st_size - reader.offset
    surplus = actual - needed
    # A little padding is harmless. Whole extra lines, columns or bands mean a wrong header.
    is_little = 0 < surplus < max(4096, count // 1000)
    is_whole = any(surplus % (needed // side) == 0 for side in reader.shape)
    if surplus in (0, 1) or (is_little and not is_whole):
        return
    cause = "It is truncated, or the header is wrong." if surplus < 0 else ""
    if actual in (count, 2 * count, 4 * count, 8 * count):
        cause += f" The size fits a data type of {actual // count} bytes."
    raise HsiRvmError(
        f"{reader.path} holds {actual:,} bytes of data, but its header's "
        f"{' x '.join(map(str, reader.shape))} {reader.dtype.name} needs {needed:,}. "
        f"{cause.strip()} Check 'lines', 'samples', 'bands' and 'data type', or copy it again."
    )


def raw_reader(header: Header, data: Path) -> RawReader:
    shape = header.integer("lines"), header.integer("samples"), header.integer("bands")
    check_size(header.name, *shape)
    code = header.integer("data type")
    order = header.integer("byte order", 0)
    interleave = header.word("interleave")
    for key, value, allowed in (
        ("data type", code, list(DATA_TYPES)),
        ("byte order", order, [0, 1]),
        ("interleave", interleave, list(AXES)),
    ):
        if value not in allowed:
            raise HsiRvmError(f"{header.name}: '{key} = {value}' is not one of {allowed}.")
    for key in ("minor frame offsets", "major frame offsets"):
        if np.any(header.numbers(key)):
            raise HsiRvmError(
                f"{header.name} has '{key}', which are not read. Save it without them."
            )
    dtype = np.dtype("<>"[order] + DATA_TYPES[code])
    compressed = header.integer("file compression", 0) > 0 or data.suffix.lower() == ".gz"
    offset = header.integer("header offset", 0)
    reader = RawReader(data.absolute(), shape, dtype, interleave, offset, compressed)
    _check_length(reader)
    return reader


def _legend(header: Header) -> Legend:
    names = [name.translate(UNESCAPE) for name in header.words("class names")]
    lookup = header.numbers("class lookup")
    parts = [] if lookup is None else np.nan_to_num(lookup).clip(0, 255).astype(int).tolist()
    colours = zip(parts[::3], parts[1::3], parts[2::3], strict=False)
    return Legend(dict(enumerate(names)), dict(enumerate(colours)))


def open_envi(header: Header, data: Path) -> Cube:
    reader = raw_reader(header, data)
    return Cube(
        str(data),
        f"ENVI {reader.interleave.upper()}",
        header_grid(header),
        header.bands(reader.shape[2]),
        reader.dtype.newbyteorder("="),
        reader,
        files=(Path(header.name), data),
        nodata=header.number("data ignore value"),
        legend=_legend(header),
        tags=our_tags(header.entries),
    )
