"""Which field holds the classes."""

import pytest
from label_files import counts, read
from scenes import centre, write_vectors

from hsi_rvm import HsiRvmError


def test_choosing_the_field(cube):
    points = [centre(n, n) for n in range(3)]
    write_vectors("v.gpkg", points, crop=["a", "b", "a"], crop_id=[7, 3, 7], owner=["x", "y", "z"])
    with pytest.raises(HsiRvmError, match=r"not obvious.*crop \(a, b\); crop_id.*owner"):
        read(cube, "v.gpkg")
    with pytest.raises(HsiRvmError, match="no field 'crap'"):
        read(cube, "v.gpkg", field="crap")
    for field in ("CROP", "crop_id"):
        assert read(cube, "v.gpkg", field=field).legend.names == {7: "a", 3: "b"}
    write_vectors("v.gpkg", points, layer="more", name=["a", "b", "c"])
    with pytest.raises(HsiRvmError, match="v, more"):
        read(cube, "v.gpkg")
    assert len(counts(read(cube, "v.gpkg:more"))) == 3


def test_some_file_must_have_the_field_that_was_asked_for(cube):
    write_vectors("a.gpkg", [centre(0, 0)], label=["soil"], crop=["rye"])
    write_vectors("b.gpkg", [centre(1, 1)], label=["rye"])
    assert counts(read(cube, "b.gpkg", "a.gpkg", field="crop")) == {1: 2}
    with pytest.raises(HsiRvmError, match="No label file has a field 'crap'"):
        read(cube, "a.gpkg", "b.gpkg", field="crap")
