"""Opening shapes from a file or a GeoDataFrame."""

from dataclasses import replace
from typing import Any

import numpy as np
import shapely
from rasterio.crs import CRS

from hsi_rvm.io.fields import as_text
from hsi_rvm.io.sources import Source, is_path, locate
from hsi_rvm.io.vectors.files import read_vector_file
from hsi_rvm.io.vectors.roi_xml import read_regions
from hsi_rvm.io.vectors.shapes import ShapeTable


def _from_frame(frame: Any) -> ShapeTable:
    """A GeoDataFrame, or a GeoSeries, which has no fields."""
    cells = {}
    if hasattr(frame, "columns"):
        for name, column in frame.drop(columns=frame.geometry.name).items():
            cells[name] = column.astype(object).where(column.notna(), None).to_numpy()
    crs = CRS.from_wkt(frame.crs.to_wkt()) if frame.crs else None
    shapes = shapely.force_2d(np.array(frame.geometry, object))
    return ShapeTable(crs, shapes, as_text(cells), "The GeoDataFrame", str(id(frame)))


def open_shapes(source: Source) -> ShapeTable:
    if not is_path(source):
        return _from_frame(source)
    path, wanted = locate(source)
    is_envi_xml = path.suffix.lower() == ".xml"
    shapes = read_regions(path) if is_envi_xml else read_vector_file(path, wanted)
    return replace(shapes, source=str(source), identity=f"{path.absolute()}:{wanted}")
