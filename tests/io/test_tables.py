"""Spectral libraries and tables of spectra, in every format."""

import json
from pathlib import Path

import numpy as np
import pytest
import shapely
import spectral
from libraries import KINDS, SCENE, X, write_sli, write_table
from scenes import write_vectors
from scipy.io import loadmat

from hsi_rvm import info, open_cube, train


def write_profiles(path):
    profiles = [json.dumps({"x": list(SCENE.wavelengths), "y": list(y), "xUnit": "nm"}) for y in X]
    return write_vectors(path, [shapely.Point()] * len(X), kind=KINDS, profiles=profiles)


@pytest.mark.parametrize(
    "write",
    [
        write_sli,
        lambda: write_sli(order=slice(None, None, -1)),
        lambda: write_profiles("x.gpkg"),
        lambda: write_table("x.csv"),
        lambda: write_table("x.CSV", ";", ",", "X{:g} nm"),
    ],
)
def test_every_format_gives_the_same_spectra_and_fields(write):
    library = open_cube(write())
    np.testing.assert_array_equal(library.read(), X)
    np.testing.assert_allclose(library.wavelengths, SCENE.wavelengths, atol=0.02)
    assert library.fields["kind"] == KINDS
    assert info(library.name)["spectra"] == 300


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("wavelength,oak,ash\n400,1,2\n410,2,3\n", "a row for each spectrum"),
        ("0.31,0.12,0.55,0.2\n0.3,0.1,0.5,0.2\n", "heading line"),
        ("kind,blue,green,red\noak,1,2,3\nash,3,1,2\n", "not a table of spectra"),
        ("kind,400,410,410\noak,1,2,3\n", "once"),
        ("kind,400,410,420\noak,1,two,3\n", "two"),
        ("kind,400,410,420\n", "no spectra"),
    ],
)
def test_tables_that_cannot_be_read(refused, text, cause):
    Path("x.csv").write_text(text)
    refused(["train", "x.csv"], cause)


def test_real_libraries(shared):
    folder = shared / "products"
    envi, box_ = (
        open_cube(folder / name)
        for name in ("envi_library/library_berlin.sli", "enmapbox_library/library_berlin.gpkg")
    )
    theirs = spectral.envi.open(folder / "envi_library/library_berlin.hdr")
    for ours in (envi, box_):
        np.testing.assert_allclose(ours.read(), theirs.spectra, rtol=1e-6)
        np.testing.assert_allclose(ours.wavelengths, np.array(theirs.bands.centers) * 1000)
    assert envi.fields["level_3"] == box_.fields["level_3"]
    assert info(folder / "enmapbox_library/libraryWithBadBands.geojson")["bad_bands"]
    ksc = loadmat(shared / "ksc/spectra.mat", squeeze_me=True)
    assert train(ksc["X"], ksc["y"], split={"per_class": 20}).metrics["overall_accuracy"] > 0.9
