"""What `classify` gives for cubes, tables and arrays of samples."""

import numpy as np
import pytest
import rasterio
from libraries import IDS, KINDS, X, named, write_table
from scenes import read_csv, read_raster

from hsi_rvm import HsiRvmError, classify, train
from scripts.common.sample_files import CRS, TRANSFORM


def test_the_products(run, trained, scene, model):
    run(
        "classify",
        trained / "cube.tif",
        "--model",
        trained / "run",
        "--probabilities",
        "p.tif",
        "--confidence",
        "c.tif",
    )
    with rasterio.open("cube_classes.tif") as dataset:
        assert (dataset.crs, dataset.transform, dataset.nodata) == (CRS, TRANSFORM, 0)
        assert dataset.profile["tiled"] and dataset.compression
        assert dataset.colormap(1)[9][:3] == model.legend.colours[9]
    with rasterio.open("p.tif") as dataset:
        assert dataset.descriptions == ("Class 1", "Class 2", "Class 5", "Class 9")
    classes, shares, confidence = map(read_raster, ("cube_classes.tif", "p.tif", "c.tif"))
    assert (classes == scene.truth).mean() > 0.85
    np.testing.assert_array_equal(classes, read_raster(trained / "run" / "map.tif"))
    np.testing.assert_allclose(shares.sum(axis=2), 1, atol=1e-5)
    np.testing.assert_array_equal(np.array([1, 2, 5, 9])[shares.argmax(axis=2)], classes)
    np.testing.assert_array_equal(shares.max(axis=2), confidence)
    doubtful = classify(scene.cube, model, min_confidence=0.8).classes
    np.testing.assert_array_equal(doubtful, classes * (confidence >= 0.8))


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
