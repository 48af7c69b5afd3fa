"""The encodings of the text in label files."""

import unicodedata
from pathlib import Path

import numpy as np
import pytest
from named_classes import QUICK, polygons

from hsi_rvm import train


@pytest.mark.usefixtures("three_class_cube")
@pytest.mark.parametrize(
    ("encoding", "names"), [("cp1251", ["лес", "луг"]), ("gbk", ["水体", "草地"])]
)
def test_text_in_another_encoding_is_refused(refused, encoding, names):
    Path("y.csv").write_bytes(f"row,col,class\n1,1,{names[0]}\n1,20,{names[1]}\n".encode(encoding))
    Path("y.txt").write_bytes(f"; ROI name: {names[0]}\n".encode(encoding))
    for name in ("y.csv", "y.txt"):
        refused(["train", "cube.tif", "--labels", name], "UTF-8", "line")


@pytest.mark.usefixtures("three_class_cube")
def test_a_shapefile_without_its_encoding_and_two_unicode_forms():
    names = np.array(["", "水体", "草地", "forêt"], object)
    polygons("a.shp", names=names)
    Path("a.cpg").unlink()
    polygons("b.gpkg", 6, np.array([unicodedata.normalize("NFD", name) for name in names], object))
    model = train("cube.tif", ["a.shp", "b.gpkg"], **QUICK).model
    assert sorted(model.legend.names.values()) == sorted(names[1:])
    assert model.origin["training_pixels"] == [96, 96, 96]
