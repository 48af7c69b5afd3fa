"""A command that does not suit a model names the one that does."""


def test_each_command_names_the_other(amounts, trained, refused):
    refused(["classify", amounts / "cube.tif", "--model", amounts / "run"], "hsi-rvm predict")
    refused(["predict", trained / "cube.tif", "--model", trained / "run"], "hsi-rvm classify")
    refused(["suggest", amounts / "cube.tif", "--model", amounts / "run", "-o", "s.csv"], "classes")
    refused(["predict", amounts / "cube.tif", "--model", amounts / "run", "-o", "x.gpkg"], ".tif")
