"""What the page holds, read back as a browser would."""

import base64
import io
import re
import zlib
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from hsi_rvm import train
from hsi_rvm.report.page import render_report
from hsi_rvm.report.pictures import Picture, Scale

VALUES = np.array([[-3.2, 0.0, 41.57], [np.nan, 7.0, 99.9]])
PICTURE = Picture.of_values("Biomass", VALUES, Scale("viridis", 0, 50))


@pytest.fixture(scope="module")
def report(scene):
    return train(scene.cube, scene.sparse, preset="paper").report


def test_values_under_the_pointer_are_those_of_the_map(report):
    page = render_report(report, [PICTURE], 1, None)
    codes, low, step = re.search(r'"codes": "(.*?)", "low": (.*?),.*?"step": (.*?),', page).groups()
    codes = np.frombuffer(zlib.decompress(base64.b64decode(codes)), "<u2").reshape(2, 3)
    shown = np.where(codes, float(low) + (codes - 1.0) * float(step), np.nan)
    np.testing.assert_allclose(shown, VALUES, atol=0.25)


def test_a_picture_is_in_the_page_itself_and_clear_on_nodata(report):
    page = render_report(report, [PICTURE], 1, None)
    files = map(base64.b64decode, re.findall(r"data:image/png;base64,([\w+/=]+)", page))
    pictures = [np.array(Image.open(io.BytesIO(file))) for file in files]
    (own,) = (picture for picture in pictures if picture.shape == (2, 3, 4))
    np.testing.assert_array_equal(own[..., 3] == 0, np.isnan(VALUES))
    assert not re.search(r"(src|href)=.?https?:", page)


def test_users_text_stays_text(report):
    markup = "</script><img src=x>"
    results = replace(report.results, protocol=markup)
    page = render_report(
        replace(report, results=results), [PICTURE._replace(title=markup)], 1, None
    )
    assert markup not in page
    assert "&lt;/script&gt;&lt;img src=x&gt;" in page
