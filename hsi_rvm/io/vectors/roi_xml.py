"""ENVI's XML regions of interest."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import shapely
from rasterio.crs import CRS
from shapely.errors import ShapelyError

from hsi_rvm.arrays import Array
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.qgis.reading import Category, Style, parse_colour
from hsi_rvm.io.text import one_line, read_text
from hsi_rvm.io.vectors.shapes import ShapeTable
from hsi_rvm.legend import name_key


def _coordinates(element: ElementTree.Element, path: str) -> list[Array]:
    """Each list of points at this path, as (points, 2)."""
    texts = [each.text or "" for each in element.iterfind(path)]
    return [np.array(text.split(), float).reshape(-1, 2) for text in texts]


def _shapes(geometry: ElementTree.Element) -> list[shapely.Geometry]:
    shapes = []
    for polygon in geometry.iterfind("Polygon"):
        outline = _coordinates(polygon, "Exterior//Coordinates")[0]
        holes = _coordinates(polygon, "Interior//Coordinates")
        shapes.append(shapely.Polygon(outline, holes))
    shapes += map(shapely.LineString, _coordinates(geometry, "LineString/Coordinates"))
    shapes += map(shapely.MultiPoint, _coordinates(geometry, "Point/Coordinates"))
    return shapes


def _regions(root: ElementTree.Element, path: Path) -> ShapeTable:
    shapes: list[shapely.Geometry] = []
    names: list[str] = []
    categories: dict[str, Category] = {}
    systems = set()
    for region in root.iterfind("Region"):
        name = one_line(region.get("name", ""))
        unread = [each.tag for each in region if each.tag != "GeometryDef"]
        if unread:
            raise HsiRvmError(
                f"{path}: the region '{name}' has a {unread[0]}, which is not read. "
                "Export it as a Shapefile."
            )
        colour = parse_colour(region.get("color", ""))
        categories.setdefault(name_key(name), Category(name, colour))
        for geometry in region:
            own = _shapes(geometry)
            shapes += own
            names += [name] * len(own)
            systems.add(geometry.findtext("CoordSysStr", "none").strip())
    if root.tag != "RegionsOfInterest" or len(systems) != 1:
        raise HsiRvmError(
            f"{path} is not ENVI regions of interest in one coordinate system. Export them again."
        )
    system = systems.pop()
    crs = None if system.lower() in ("none", "") else CRS.from_wkt(system)
    return ShapeTable(
        crs,
        np.array(shapes, object),
        {"name": names},
        style=Style("name", categories),
        counts_pixels=crs is None,
    )


def read_regions(path: Path) -> ShapeTable:
    try:
        return _regions(ElementTree.fromstring(read_text(path)), path)
    except HsiRvmError:
        raise
    except (ElementTree.ParseError, ValueError, IndexError, ShapelyError) as error:
        raise HsiRvmError(
            f"{path} is not whole ENVI XML ({error!s:.100}). Export it again."
        ) from error
