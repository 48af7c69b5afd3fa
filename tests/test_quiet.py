"""Reading leaves the process's warning filters as they were."""

from running import python


def test_reading_leaves_the_warning_filters(trained):
    code = (
        "import warnings, rasterio\nbefore = list(warnings.filters)\nimport hsi_rvm\n"
        f"hsi_rvm.open_cube({str(trained / 'cube.tif')!r}).read()\n"
        "print(warnings.filters == before)"
    )
    assert python(code) == "True"
