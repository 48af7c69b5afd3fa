"""ENVI's XML regions of interest."""

from pathlib import Path

import numpy as np
import pytest
import shapely
from label_files import BOXES, EXPECTED, PIXEL_BOXES, counts, image, read

from hsi_rvm import open_cube


@pytest.mark.parametrize("placed", [False, True])
def test_envi_xml_rois(cube, placed):
    regions = "".join(
        f'<Region name="{name}" color="0,128,{len(name)}"><GeometryDef><CoordSysStr>'
        f"{cube.grid.crs.to_wkt() if placed else 'none'}</CoordSysStr><Polygon><Exterior>"
        f"<LinearRing><Coordinates>{' '.join(map(str, shapely.get_coordinates(shape).flat))}"
        "</Coordinates></LinearRing></Exterior></Polygon></GeometryDef></Region>"
        for name, shape in zip(("oak", "pine"), BOXES if placed else PIXEL_BOXES, strict=True)
    )
    Path("x.xml").write_text(f"<RegionsOfInterest>{regions}</RegionsOfInterest>")
    labels = read(cube, "x.xml")
    assert np.array_equal(image(labels), EXPECTED) and labels.legend.colours[2] == (0, 128, 4)


def test_real_xml_rois_and_styles(shared):
    blank = open_cube(np.ones((500, 500, 3), "u1"))
    labels = read(blank, shared / "products/envi_xml_roi/demo_1.xml")
    assert counts(labels)[1] == (372 - 323) * (355 - 328) and labels.legend.names[2] == "1_2"
    styled = shared / "products/enmapbox_raster/landcover_polygon_30m.tif"
    assert "roof" in open_cube(styled).legend.names.values()
