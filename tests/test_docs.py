"""Run the commands, configs and Python in the docs, on stand-ins for the files that they name."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from pyogrio import raw
from scenes import ROOT, box, centre, make_scene, write_vectors

from hsi_rvm.io.csv_files import write_csv
from scripts.common.sample_files import write_tiff

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def samples(page):
    return re.findall(r"```(sh|python|toml)\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def write_inputs():
    scene = make_scene(60, 60, noise=80)
    for name in ("cube.tif", "other.tif"):
        write_tiff(name, scene.cube, scene.wavelengths)
    corners = [(row, col) for row in range(3, 60, 15) for col in range(3, 60, 15)]
    names = {1: "water", 2: "soil", 5: "reed", 9: "wood"}
    cover = [names[scene.truth[corner]] for corner in corners]
    shapes = [box(row, row + 4, col, col + 4) for row, col in corners]
    write_vectors("labels.gpkg", shapes, cover=cover, surveyor=["A"] * len(cover))
    write_tiff("height.tif", scene.truth * 2.5)
    places = np.argwhere(scene.sparse)
    spectra = scene.cube[*places.T]
    write_vectors("plots.gpkg", [centre(*place) for place in places], biomass=spectra[:, 3] / 7)
    rows = (
        [names[scene.truth[*place]], *spectrum]
        for place, spectrum in zip(places, spectra, strict=True)
    )
    write_csv(Path("library.csv"), [["cover", *scene.wavelengths], *rows])


def fill_in(path):
    meta, _, shapes, columns = raw.read(path)
    table = dict(zip(meta["fields"], columns, strict=True))
    table["class"] = table["predicted"]
    Path(path).unlink()
    raw.write(
        path, shapes, list(table.values()), list(table), crs=meta["crs"], geometry_type="Point"
    )


@pytest.mark.parametrize("page", [page for page in PAGES if samples(page)], ids=lambda p: p.name)
def test_samples_run(page, run):
    write_inputs()
    for language, text in samples(page):
        if language == "python":
            exec(text, {})
        elif language == "toml":
            Path("config.toml").write_text(text)
            run("train", "--config", "config.toml")
        for line in re.findall(r"^hsi-rvm (.*)", text, re.MULTILINE):
            arguments = shlex.split(line, comments=True)
            run(*arguments)
            if arguments[0] in ("suggest", "sample"):
                fill_in(arguments[arguments.index("-o") + 1])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists(), target
