"""Labels from CSV tables of points."""

from pathlib import Path

import numpy as np
import pytest
import shapely
from label_files import image, read
from rasterio.warp import transform
from scenes import centre

from hsi_rvm import info
from scripts.common.sample_files import CRS


@pytest.mark.parametrize("heading", ["x,y", "Easting,Northing", "lon,lat", "X,Y in degrees"])
@pytest.mark.parametrize("style", ["plain", "excel"])
def test_a_gps_table(cube, heading, style):
    x, y = shapely.get_coordinates([centre(3, 4), centre(12, 21)]).T
    if "lon" in heading or "degrees" in heading:
        x, y = transform(CRS, "EPSG:4326", x, y)
    lines = [f"{heading.split()[0]},Class", f"{x[0]},{y[0]},oak", f"{x[1]},{y[1]},pine"]
    text = "\n".join(lines)
    if style == "excel":
        text = "\ufeffSurvey;;\r\n" + "\r\n;;\r\n".join(lines).replace(",", ";").replace(".", ",")
    Path("x.csv").write_bytes(text.encode())
    labels = read(cube, "x.csv")
    assert np.argwhere(image(labels)).tolist() == [[3, 4], [12, 21]]
    assert labels.legend.names == {1: "oak", 2: "pine"}


def test_points_with_ascending_numbers_are_no_library():
    Path("p.csv").write_text("row,col,class\n1,2,3\n4,5,6\n")
    assert info("p.csv")["kind"] == "labels"
