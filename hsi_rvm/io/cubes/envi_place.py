"""Georeferencing in ENVI headers. GDAL reads and writes the CRS, and we check the rest."""

import re
import uuid
from contextlib import suppress
from dataclasses import replace

import numpy as np
from affine import Affine
from rasterio.control import GroundControlPoint
from rasterio.crs import CRS
from rasterio.errors import CRSError
from rasterio.io import MemoryFile

from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.cubes.envi_header import Header
from hsi_rvm.io.cubes.gdal_access import open_dataset, quiet_gdal
from hsi_rvm.io.grid import LONGITUDE_LATITUDE, Grid, reprojected

_CRS_KEY = "coordinate system string"
_GDAL_KEYS = ("map info", "projection info", _CRS_KEY, "rpc info")
_ONE_PIXEL = "ENVI\nsamples = 1\nlines = 1\nbands = 1\ndata type = 1\ninterleave = bsq\n"


def _spelt_as_envi(item: str) -> str:
    item = re.sub(r"(?i)^(rotation|units)[\s=]+", lambda found: f"{found[1].lower()}=", item)
    return re.sub(r"(?i)^wgs[\s_-]*(19)?84$", "WGS-84", item)


def _hemisphere(latitude_band: str, northing: float) -> str:
    """Of a UTM latitude band. "S" is one too, from 32 to 40 degrees north."""
    if latitude_band == "S":
        return "North" if 3.5e6 < northing < 4.5e6 else "South"
    return "South" if latitude_band < "N" else "North"


def _tidy_map_info(header: Header) -> tuple[str, list[float]]:
    """GDAL silently ignores spellings other than ENVI's own. The numbers are the tie point."""
    items = list(map(_spelt_as_envi, header.words("map info")))
    place = Header(header.name, {"map info": ",".join(items[1:7])}).numbers("map info", 6)
    if place is None or not np.isfinite(place).all():
        raise HsiRvmError(
            f"{header.name}: 'map info' needs a tie point and a pixel size. Correct it."
        )
    if items[0].lower() == "utm" and len(items) > 8 and len(items[8]) == 1:
        items[8] = _hemisphere(items[8].upper(), northing=place[3])
    return ", ".join(items), place[:4].tolist()


def _without_feet(entries: dict[str, str]) -> dict[str, str]:
    """GDAL lets `units=Feet` turn a stated CRS's US survey feet into international ones."""
    if "map info" not in entries or "foot" not in entries.get(_CRS_KEY, "").lower():
        return entries
    return entries | {"map info": re.sub(r"(?i),\s*units=feet", "", entries["map info"])}


def _as_gdal_reads(entries: dict[str, str], name: str) -> Grid:
    text = _ONE_PIXEL + "".join(f"{key} = {{{value}}}\n" for key, value in entries.items())
    folder = uuid.uuid4().hex
    with (
        quiet_gdal(name, "Check its georeferencing."),
        MemoryFile(text.encode(), dirname=folder, filename="x.hdr"),
        MemoryFile(b"\0\0", dirname=folder, filename="x.img") as data,
        open_dataset(data.name, driver="ENVI") as dataset,
    ):
        return Grid.of(dataset)


def _stated_crs(header: Header) -> CRS | None:
    if _CRS_KEY not in header.entries:
        return None
    with suppress(CRSError, HsiRvmError), quiet_gdal(header.name):
        return CRS.from_wkt(header.entries[_CRS_KEY])
    return None


def _with_geo_points(grid: Grid, header: Header) -> Grid:
    """Each is x and y from 1, then latitude and longitude. GDAL puts map coordinates there too."""
    numbers = header.numbers("geo points")
    if numbers is None or not len(numbers) or len(numbers) % 4 or not np.isfinite(numbers).all():
        return grid
    cols, rows, y, x = numbers.reshape(-1, 4).T
    crs = _stated_crs(header)
    if np.abs(y).max() <= 90 and np.abs(x).max() <= 360:
        crs = crs or LONGITUDE_LATITUDE
        if crs.is_projected:
            x, y = reprojected(x, y, LONGITUDE_LATITUDE, crs)
    gcps = tuple(map(GroundControlPoint, rows - 1, cols - 1, x, y))
    return replace(grid, crs=crs, gcps=gcps)


def header_grid(header: Header) -> Grid:
    given = [key for key in _GDAL_KEYS if key in header.entries]
    entries = {key: " ".join(header.entries[key].split()) for key in given}
    if "rpc info" in entries:  # GDAL drops over-long lines
        entries["rpc info"] = entries["rpc info"].replace(",", ",\n")
    if "map info" in entries:
        entries["map info"], tie_point = _tidy_map_info(header)
    grid = _as_gdal_reads(_without_feet(entries), header.name) if entries else Grid(1, 1)
    grid = replace(grid, rows=header.integer("lines"), cols=header.integer("samples"))
    if grid.transform is None:
        return _with_geo_points(grid, header)
    col, row, x, y = tie_point
    if (col, row) == (1, 1):
        return grid
    # GDAL steps from the tie pixel to the corner as if the grid were not turned.
    found_x, found_y = grid.transform @ (col - 1, row - 1)
    return replace(grid, transform=Affine.translation(x - found_x, y - found_y) @ grid.transform)


def _geo_point_entries(grid: Grid) -> dict[str, str]:
    rows, cols, x, y = grid.control_points.T
    if grid.crs and grid.crs.is_projected:
        x, y = reprojected(x, y, grid.crs, LONGITUDE_LATITUDE)
    points = np.column_stack([cols + 1, rows + 1, y, x]).tolist()
    lines = [", ".join(map(repr, point)) for point in points]
    entries = {"geo points": ",\n ".join(lines)}
    if grid.crs:
        entries[_CRS_KEY] = grid.crs.to_wkt()
    return entries


def _as_gdal_writes(grid: Grid) -> dict[str, str]:
    folder = uuid.uuid4().hex
    profile = grid.profile | {"width": 1, "height": 1, "count": 1, "dtype": "uint8", "rpcs": None}
    with (
        quiet_gdal("the map's header"),
        MemoryFile(dirname=folder, filename="x.hdr") as header,
        MemoryFile(dirname=folder, filename="x.img") as data,
    ):
        open_dataset(data.name, "w", driver="ENVI", **profile).close()
        entries = Header.parse("", header.read().decode()).entries
    return _without_feet({key: entries[key] for key in _GDAL_KEYS if key in entries})


def place_entries(grid: Grid, name: object) -> dict[str, str]:
    """The header entries that georeference this grid, once they are seen to read back."""
    if not grid.is_placed:
        return {}
    entries = _geo_point_entries(grid) if grid.gcps else _as_gdal_writes(grid)
    size = {"lines": str(grid.rows), "samples": str(grid.cols)}
    if not header_grid(Header(str(name), entries | size)).lies_on(grid):
        raise HsiRvmError(
            f"{name}: an ENVI header cannot hold this cube's place. Its grid is mirrored, sheared "
            "or turned with oblong pixels, or its CRS is unusual. Use .tif."
        )
    return entries
