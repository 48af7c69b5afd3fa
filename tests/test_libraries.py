import csv
import json
from pathlib import Path

import numpy as np
import pytest
import shapely
import spectral
from scenes import box, make_scene, read_csv, write_tiff, write_vectors
from scipy.io import loadmat

from hsi_rvm import HsiRvmError, classify, info, open_cube, predict, train

SCENE = make_scene(45, 60, noise=60)
NAMES = {1: "water", 2: "soil", 5: "reed", 9: "wood"}
PICKED = np.random.default_rng(0).permutation(SCENE.truth.size)[:300]
X, IDS = SCENE.cube.reshape(-1, 24)[PICKED].astype(float), SCENE.truth.ravel()[PICKED]
KINDS = [NAMES[id_] for id_ in IDS]


def write_table(path, separator=",", decimal=".", headings="{:g}"):
    rows = [["id", "kind", *map(headings.format, SCENE.wavelengths + 0.01)]]
    rows += [
        [n, kind, *(f"{v:.1f}".replace(".", decimal) for v in X[n])] for n, kind in enumerate(KINDS)
    ]
    with Path(path).open("w", newline="") as file:
        csv.writer(file, delimiter=separator).writerows(rows)
    return path


def write_sli(stem="library", order=slice(None)):
    names = [f"spectrum {n}" for n in range(len(X))]
    header = {"wavelength": list(SCENE.wavelengths / 1000), "spectra names": names}
    spectral.envi.SpectralLibrary(X, header).save(stem)
    rows = [f"{name},{kind}" for name, kind in zip(names, KINDS, strict=True)][order]
    Path(f"{stem}.csv").write_text("\n".join(["spectra names,kind", *rows]))
    categories = [[1, "reed", [1, 2, 3]]]
    Path(f"{stem}.json").write_text(json.dumps({"kind": {"categories": categories}}))
    return f"{stem}.sli"


def write_profiles(path):
    profiles = [json.dumps({"x": list(SCENE.wavelengths), "y": list(y), "xUnit": "nm"}) for y in X]
    return write_vectors(path, [shapely.Point()] * len(X), kind=KINDS, profiles=profiles)


def named(result):
    return np.vectorize(result.legend.names.get)(result.classes)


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


def test_a_library_maps_a_cube_by_wavelength(run):
    metrics = json.loads(run("train", write_sli(), "--label-field", "kind", "--json").stdout)
    assert metrics["overall_accuracy"] > 0.97 and metrics["test_pixels_beside_training"] == 0
    assert [each["training_groups"] for each in metrics["classes"]] == [
        KINDS.count(k) for k in sorted(set(KINDS))
    ]
    assert metrics["classes"][0]["colour"] == "#010203"
    assert Path("run/report.html").exists() and not Path("run/map.tif").exists()
    result = classify(write_tiff("x.tif", SCENE.cube[..., ::-1], SCENE.wavelengths[::-1]))
    assert np.mean(named(result) == np.vectorize(NAMES.get)(SCENE.truth)) > 0.97
    run("train", "--config", "run/config.toml", "-o", "again")


def test_rows_are_never_neighbours(trained):
    order = np.random.default_rng(1).permutation(300)
    sorted_fit, shuffled_fit = (
        train(X[rows], IDS[rows], validate=False).model for rows in (np.argsort(IDS), order)
    )
    assert sorted_fit.halo == 0
    np.testing.assert_allclose(
        sorted_fit.extractor.whitening, shuffled_fit.extractor.whitening, rtol=0.02, atol=0.5
    )
    noisy = make_scene().cube.reshape(-1, 24)[PICKED]
    first, second = (
        classify(rows, trained / "run", confidence=True).confidence
        for rows in (noisy, noisy[order])
    )
    np.testing.assert_array_equal(first[order], second)


def test_arrays_of_samples():
    model = train(X, KINDS, validate=False).model
    result = classify(X, model, probabilities=True)
    assert result.probabilities.shape == (300, 4) and np.mean(named(result) == KINDS) > 0.98
    assert classify(X[:1], model).classes.shape == (1,)
    assert train(X, IDS - 1, validate=False).model.legend.ids == [0, 1, 4, 8]
    with pytest.raises(HsiRvmError, match="one for each of the 300"):
        train(X, IDS[1:])


def test_classifying_a_table_adds_columns(run, refused):
    run("train", write_table("x.csv"), "--label-field", "kind", "--no-validate")
    run("classify", "x.csv", "--probabilities", "p.csv")
    found, chances = read_csv("x_classes.csv"), read_csv("p.csv")
    assert list(found) == ["id", "kind", "predicted", "predicted_id", "confidence"]
    assert np.mean(np.array(found["predicted"]) == KINDS) > 0.98
    assert found["confidence"][0] == chances[f"probability_{found['predicted'][0]}"][0]
    refused(["classify", "x.csv", "-o", "x.tif"], ".csv")


def test_a_library_beside_a_scenes_labels():
    cube = write_tiff("x.tif", SCENE.cube, SCENE.wavelengths)
    polygons = write_vectors("v.gpkg", [box(2, 6, 2, 6), box(2, 6, 17, 21)], kind=["water", "soil"])
    truth = np.vectorize(NAMES.get)(SCENE.truth)
    for labels in ([polygons, write_sli()], ["library.sli"]):
        run = train(cube, labels, label_field="kind", output="run", overwrite=True, validate=False)
        assert np.mean(named(classify(cube, run.model)) == truth) > 0.97
        assert Path("run/map.tif").exists() and not Path("run/map_2.tif").exists()


def test_bands_that_the_library_lacks_are_dropped():
    wider = np.dstack([SCENE.cube, SCENE.cube[..., :3]])
    cube = write_tiff("x.tif", wider, [*SCENE.wavelengths, 1500, 1520, 1540])
    run = train(cube, write_table("t.csv"), label_field="kind", validate=False)
    assert run.metrics["dropped_bands"] == {"not in t": "25-27"}


def test_a_library_of_another_sensor_gets_the_plainer_model():
    between = (SCENE.cube[..., 1:] + SCENE.cube[..., :-1]) / 2
    cube = write_tiff("x.tif", between, SCENE.wavelengths[:-1] + 10)
    alone = train(write_sli(), label_field="kind", validate=False, drop_bands=[1, 24]).model
    beside = train(cube, "library.sli", label_field="kind", output="run").model
    for model in (alone, beside):
        result = classify(cube, model)
        assert np.mean(named(result) == np.vectorize(NAMES.get)(SCENE.truth)) > 0.95
        assert result.summary.mean_confidence < 0.85
    assert classify(cube, alone).summary.fallback


def test_fractions_from_a_library_by_mixing():
    run = train(write_sli(), label_field="kind", fractions=True)
    assert "synthetic mixture" in run.metrics["protocol"]
    pure = np.array([X[np.array(KINDS) == kind].mean(axis=0) for kind in run.model.names])
    shares = np.random.default_rng(0).dirichlet(np.full(4, 0.4), 500)
    assert np.sqrt(np.mean((predict(shares @ pure, run.model).values - shares) ** 2)) < 0.08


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


def test_points_with_ascending_numbers_are_no_library():
    Path("p.csv").write_text("row,col,class\n1,2,3\n4,5,6\n")
    assert info("p.csv")["kind"] == "labels"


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
