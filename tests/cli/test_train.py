"""`hsi-rvm train` on bad input, awkward class names and real scenes."""

import csv
import json
from pathlib import Path

import numpy as np
import shapely.affinity
from scenes import EASY, box, read_raster, write_vectors
from scipy.io import savemat

from hsi_rvm import load_model
from scripts.common.sample_files import write_tiff


def test_bad_training_input(refused, trained):
    cube, labels = trained / "cube.tif", trained / "labels.tif"
    savemat("small.mat", {"gt": np.ones((5, 6))})
    write_vectors("far.gpkg", [box(900, 910, 0, 5)], kind=[1])
    write_vectors("one.gpkg", [box(0, 5, 0, 5)], kind=[1])
    refused(["train", "no.tif", "--labels", labels], "no.tif does not exist")
    refused(["train", cube, "--labels", "small.mat"], "5 x 6", "70 x 90")
    refused(["train", cube, "--labels", "far.gpkg"], "1 features outside the cube")
    refused(["train", cube, "--labels", "one.gpkg"], "only one class")
    refused(["train", cube, "--labels", labels, "--test-labels", labels], "also training pixels")
    refused(["train", cube, "--labels", labels, "-o", trained / "run"], "--overwrite")


AWKWARD = ["=SUM(A1)", "a, {b}", "<script>é</script> [red]", "; $x^$"]


def test_class_names_stay_text_everywhere(run):
    shapes = [box(0, 4, 15 * n, 15 * n + 4) for n in range(3)] + [box(15, 19, 15, 19)]
    shapes += [shapely.affinity.translate(shape, 0, -30 * 8) for shape in shapes]
    write_vectors("v.gpkg", shapes, name=AWKWARD * 2)
    printed = run("train", write_tiff("x.tif", EASY.cube), "--labels", "v.gpkg").stdout
    assert "[red]" in printed
    page = Path("run/report.html").read_text(encoding="utf-8")
    assert "<script>" not in page and "&lt;script&gt;é" in page and "http" not in page
    for table in ("per_class.csv", "confusion.csv"):
        cells = {
            cell
            for row in csv.reader(Path("run", table).read_text("utf-8-sig").splitlines())
            for cell in row
        }
        assert {"'=SUM(A1)", *AWKWARD[1:]} < cells and "=SUM(A1)" not in cells
    for name in ("m.tif", "m.hdr", "m.mat", "m.png"):
        run("classify", "x.tif", "-o", name)
        found = json.loads(run("info", name, "--json").stdout)["classes"]
        assert sorted(entry["name"] for entry in found) == sorted(AWKWARD)


def test_real_scenes_train_in_one_command(shared, run):
    potsdam, berlin = shared / "enmap_potsdam", shared / "berlin_enmap_sim"
    run(
        "train",
        potsdam / "cube.tif",
        "--labels",
        potsdam / "points.gpkg",
        "--label-field",
        "level_2",
    )
    run("classify", potsdam / "tile.tif")  # it declares a scale factor that the mosaic lost
    tile = read_raster("tile_classes.tif")
    assert (tile == read_raster("run/map.tif")[96:128, 64:96]).mean() > 0.9
    shapefile = berlin / "LandCov_BerlinUrbanGradient.shp"
    cube = berlin / "EnMAP_BerlinUrbanGradient.bsq"
    run(
        "train", cube, "--labels", shapefile, "--label-field", "Level_2", "--no-validate", "-o", "b"
    )
    assert load_model("b").legend.names[1] == "Roof"
