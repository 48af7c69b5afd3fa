"""Labels from points, lines and polygons."""

from dataclasses import replace

import numpy as np
import shapely

from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.cubes.gdal_access import quiet_gdal
from hsi_rvm.io.labels.attributes import RowLabels
from hsi_rvm.io.labels.labels import LabelFile, Request, shape_groups
from hsi_rvm.io.labels.shapes import cover
from hsi_rvm.io.layers import Layer, open_layer
from hsi_rvm.io.sources import Source


def layer_labels(layer: Layer, cube: Cube, request: Request) -> LabelFile:
    labels = RowLabels.read(layer.table, [layer.style], request, layer.source)
    usable = np.flatnonzero(labels.filled & layer.is_drawn)
    with quiet_gdal(layer.source):
        shapes = replace(layer, shapes=layer.shapes[usable]).in_pixels(cube.grid, cube.name)
        placed = ~shapely.is_missing(shapes)
        samples, skipped = cover(shapes[placed], cube.grid, layer.source)
    skipped[f"features without a {labels.kind} or shape"] = len(layer.shapes) - len(usable)
    skipped["features that cannot be reprojected"] = int((~placed).sum())
    # One feature often holds all the points or polygons of a class. Those are grouped by touch.
    single = shapely.get_num_geometries(layer.shapes) == 1
    pixels = replace(samples, target=usable[placed][samples.target])
    file = labels.placed(pixels, shape_groups(layer.identity, len(single)) * single, skipped)
    all_points = not shapely.get_dimensions(shapes[placed]).any()
    return replace(file, answers=labels.field.lower() == "class" and all_points)


def read_labels(source: Source, cube: Cube, request: Request) -> LabelFile:
    return layer_labels(open_layer(source), cube, request)
