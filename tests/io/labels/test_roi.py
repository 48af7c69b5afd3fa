"""ENVI's text export of regions of interest."""

from pathlib import Path

import numpy as np
import pytest
from label_files import image, read
from scipy.io import loadmat

from hsi_rvm import HsiRvmError, open_cube

ROI = """; ENVI Output of ROIs
; Number of ROIs: 2
; File Dimension: 30 x 20
;
; ROI name: water, deep
; ROI rgb value: {0, 0, 255}
; ROI npts: 2
;
; ROI name: soil
; ROI rgb value: {255, 0, 0}
; ROI npts: 1
;   ID    X    Y     B1
     1    3    1    0.5
     2   30   20    0.5

     1    1    2    0.5
"""


@pytest.mark.parametrize(
    "spell", [str, str.upper, lambda text: "\ufeff" + text.replace("\n", "\r\n\r\n")]
)
def test_roi_text(cube, spell):
    Path("roi.txt").write_bytes(spell(ROI).encode())
    labels = read(cube, "roi.txt")
    assert np.c_[labels.samples.row, labels.samples.col, labels.samples.target].tolist() == [
        [0, 2, 1],
        [1, 0, 2],
        [19, 29, 1],
    ]
    assert (labels.legend.names[1].lower(), labels.legend.colours[2]) == (
        "water, deep",
        (255, 0, 0),
    )


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("30 x 20", "31 x 20", "20 x 31"),
        ("npts: 2", "npts: 3", "add up to 4"),
        ("  30 ", " 3.5 ", "line 14"),
    ],
)
def test_bad_roi_text(cube, old, new, cause):
    Path("roi.txt").write_text(ROI.replace(old, new))
    with pytest.raises(HsiRvmError, match=cause):
        read(cube, "roi.txt")


def test_real_roi_export(shared):
    expected = loadmat(shared / "houston2013" / "spectra.mat", squeeze_me=True)
    blank = open_cube(np.zeros((349, 1905, 1), np.uint8))
    found = image(read(blank, shared / "houston2013" / "training_rois.txt"), (349, 1905))
    np.testing.assert_array_equal(found[expected["row"], expected["col"]], expected["y"])
