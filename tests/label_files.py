"""Reading label files onto a small cube, and what they should give."""

import json
from pathlib import Path

import numpy as np
import shapely
from rasterio.warp import transform_geom
from scenes import box

from hsi_rvm.io.labels.cover import combine_classes
from hsi_rvm.io.labels.formats import read_files
from hsi_rvm.io.labels.labels import LabelRequest
from hsi_rvm.io.labels.registry import ClassRegistry
from hsi_rvm.legend import Legend
from scripts.common.sample_files import CRS

SHAPE = (20, 30)
EXPECTED = np.zeros(SHAPE, int)
EXPECTED[2:6, 3:9], EXPECTED[10:15, 20:24] = 1, 2
BOXES = [box(2, 6, 3, 9), box(10, 15, 20, 24)]
PIXEL_BOXES = [shapely.box(3, 2, 9, 6), shapely.box(20, 10, 24, 15)]


def read(cube, *sources, field=None, min_cover=0.5):
    return combine_classes(
        read_files(sources, cube, LabelRequest(field)), ClassRegistry(Legend()), min_cover
    )


def counts(labels):
    return dict(
        zip(
            *(each.tolist() for each in np.unique(labels.samples.target, return_counts=True)),
            strict=True,
        )
    )


def image(labels, shape=SHAPE, blank=0):
    out = np.full(shape, blank)
    out[labels.samples.row, labels.samples.col] = labels.samples.target
    return out


def geojson(shapes, properties):
    features = [
        {"type": "Feature", "geometry": shape.__geo_interface__, "properties": own}
        for shape, own in zip(shapes, properties, strict=True)
    ]
    Path("x.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return "x.geojson"


def in_degrees(shapes):
    return [shapely.geometry.shape(transform_geom(CRS, "EPSG:4326", each)) for each in shapes]
