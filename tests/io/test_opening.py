"""Damaged text gives a result or a short error of ours. FUZZ_ROUNDS asks for a longer run."""

import re
from pathlib import Path

import numpy as np
import pytest
from fuzzing import ODD, ROUNDS, survives
from label_files import read
from scenes import make_scene, write_envi

from hsi_rvm import info, open_cube
from hsi_rvm.config_file import load_config
from hsi_rvm.io.opening import read_wavelengths

CUBE = make_scene(8, 9, bands=3).cube
HEADER = """ENVI
samples = 9\nlines = 8\nbands = 3
header offset = 0\ndata type = 2\ninterleave = bil
byte order = 0\nwavelength units = nm\nwavelength = {400, 500, 600}\nfwhm = {9, 9, 9}
bbl = {1, 1, 0}\ndata gain values = {1, 2, 3}\ndata offset values = {0, 0, 1}
reflectance scale factor = 100\ndata ignore value = -1\nband names = {a, b, c}
map info = {UTM, 1, 1, 500000, 4000000, 30, 30, 33, North, WGS-84, units=Meters, rotation=20}
class names = {none, oak}\nclass lookup = {0, 0, 0, 9, 9, 9}
geo points = {1, 1, 52, 13, 9, 1, 52, 14, 1, 8, 51, 13}
"""
ROI = """; ENVI Output of ROIs (4.8)\n; Number of ROIs: 2\n; File Dimension: 9 x 8\n;
; ROI name: oak\n; ROI rgb value: {255, 0, 0}\n; ROI npts: 2\n;
; ROI name: pine\n; ROI rgb value: {0, 255, 0}\n; ROI npts: 1
;   ID   X   Y\n  1  2  3\n  2  4  5\n\n  1  7  7
"""
XML = """<RegionsOfInterest><Region name="oak" color="1,2,3"><GeometryDef><CoordSysStr>none
</CoordSysStr><Polygon><Exterior><LinearRing><Coordinates>1 1 5 1 5 5 1 1</Coordinates>
</LinearRing></Exterior></Polygon></GeometryDef></Region></RegionsOfInterest>"""
CONFIG = """cube = "x.hdr"\nlabels = ["a.csv"]\nseed = 3
drop_bands = "1-2"\n[split]\nfraction = 0.1
[reducer]\ncomponents = 12\n[classes.2]\nname = "oak"\ncolour = "#102030"\n[rename]\nash = "oak"
"""
PARSERS = {
    "x.hdr": (HEADER, lambda path: (open_cube(path).read(), info(path))),
    "x.txt": (ROI, lambda path: read(open_cube(CUBE), path)),
    "x.xml": (XML, lambda path: read(open_cube(CUBE), path)),
    "x.csv": ("row,col,class\n1,2,oak\n3,4,7\n", lambda path: read(open_cube(CUBE), path)),
    "gps.csv": ("x;y;class\n1,5;2,5;3\n3;4;7\n", lambda path: read(open_cube(CUBE), path)),
    "nm.txt": (
        "nm\n400.5\n500\n600\n",
        lambda path: open_cube(CUBE, wavelengths=read_wavelengths(path)),
    ),
    "table.csv": ("id,kind,450,460.5,470\n1,oak,0.1,0.2,0.3\n2,ash,0.3,,0.1\n", info),
    "library.geojson": (
        '{"type": "FeatureCollection", "features": [{"type": "Feature", "geometry": null, '
        '"properties": {"profiles": {"y": [1, 2, null], "x": [0.4, 0.5, 0.6], '
        '"xUnit": "um", "bbl": [1, 0, 1]}}}]}',
        info,
    ),
    "x.toml": (CONFIG, lambda path: load_config(path, {})),
}


def damaged(text, rng):
    tokens = re.findall(r"[\w.]+|\s+|.", text)
    for _ in range(rng.integers(1, 4)):
        at, other = rng.integers(len(tokens), size=2)
        tokens[at] = (ODD[rng.integers(len(ODD))], tokens[other])[rng.random() < 0.25]
    return "".join(tokens[: rng.integers(len(tokens)) if rng.random() < 0.1 else None])


@pytest.mark.parametrize("name", PARSERS)
def test_text_parsers(name):
    (text, parse), rng, path = PARSERS[name], np.random.default_rng(0), Path(name)
    write_envi("x.img", CUBE)
    path.write_text(text, encoding="utf-8")
    parse(path)
    outcomes = set()
    for _ in range(ROUNDS):
        path.write_text(damaged(text, rng), encoding="utf-8")
        outcomes.add(survives(parse, path))
    assert outcomes == {True, False}
