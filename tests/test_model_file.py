import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest
from scenes import make_scene

from hsi_rvm import HsiRvmError, classify, load_model, predict, save_model

RELEASED = Path(__file__).parent / "models"


@pytest.mark.parametrize("name", ["v1", "v1_auto", "v1_spectral", "v1_paper", "v2"])
def test_a_released_model_still_gives_its_probabilities(name):
    expected, cube = np.load(RELEASED / f"{name}_expected.npy"), make_scene(30, 30).cube
    save_model(load_model(RELEASED / f"{name}.npz"), "again.npz")
    for model in (RELEASED / f"{name}.npz", "again.npz"):
        found = classify(cube, model, probabilities=True)
        np.testing.assert_allclose(found.probabilities, expected, atol=5e-3)
        np.testing.assert_array_equal(
            found.classes, np.array([1, 2, 5, 9])[expected.argmax(axis=2)]
        )
    assert found.legend.names[5] == ("Reed" if name in ("v1", "v2") else "Class 5")


@pytest.fixture
def arrays(trained):
    return dict(np.load(trained / "run" / "model.npz"))


@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.999])
def test_a_cut_file(refused, trained, share):
    whole = (trained / "run" / "model.npz").read_bytes()
    Path("m.npz").write_bytes(whole[: int(share * len(whole))])
    refused(["classify", trained / "cube.tif", "--model", "m.npz"], "damaged", "train a new one")


def test_every_array_is_checked(arrays):
    for key in set(arrays) - {"meta", "model.extractor.context.guide"}:
        for bad in (arrays[key][..., :-1], arrays[key] * np.nan):
            np.savez("m.npz", **arrays | {key: bad})
            with pytest.raises(HsiRvmError, match="damaged"):
                load_model("m.npz")


class Payload:
    def __reduce__(self):
        return Path("ran").touch, ()


def test_loading_never_runs_code(arrays):
    np.savez("object.npz", **arrays | {"model.sensor.gains": np.array([Payload()])})
    Path("pickle.npz").write_bytes(pickle.dumps(Payload()))
    for name in ("object.npz", "pickle.npz"):
        with pytest.raises(HsiRvmError, match="damaged"):
            load_model(name)
    assert not Path("ran").exists()


def test_a_newer_version_and_an_absurd_size(arrays):
    meta = json.loads(arrays["meta"].tobytes()) | {"format_version": 99}
    np.savez("new.npz", **arrays | {"meta": np.frombuffer(json.dumps(meta).encode(), np.uint8)})
    with pytest.raises(HsiRvmError, match=r"version 99.*Upgrade"):
        load_model("new.npz")
    with zipfile.ZipFile("huge.npz", "w") as file:
        file.writestr("meta.npy", b"x")
        file.filelist[0].file_size = 2**30
    with pytest.raises(HsiRvmError, match="over the limit"):
        load_model("huge.npz")


def with_meta(arrays, old, new):
    text = arrays["meta"].tobytes().decode()
    assert old in text
    np.savez("m.npz", **arrays | {"meta": np.frombuffer(text.replace(old, new).encode(), np.uint8)})
    return "m.npz"


@pytest.mark.parametrize(("old", "new"), [('"Veto"', '"Oracle"'), ('"onset"', '"new": 1, "onset"')])
def test_an_unknown_stage_or_field_is_from_a_newer_release(arrays, old, new):
    with pytest.raises(HsiRvmError, match=r"newer release.*Upgrade"):
        load_model(with_meta(arrays, old, new))


def test_constants_come_from_the_file(arrays, scene, trained):
    changed = with_meta(arrays, '"own_weight": 0.5', '"own_weight": 50')
    one, other = (
        classify(scene.cube, m, confidence=True).confidence for m in (changed, trained / "run")
    )
    assert np.abs(one - other).mean() > 0.01


def test_an_absurd_radius(arrays):
    with pytest.raises(HsiRvmError, match="damaged"):
        load_model(with_meta(arrays, '"radius": 1.0', '"radius": 1e-300'))


def test_a_saved_model_of_values_with_a_layer_gives_what_it_gave():
    folder, scene = Path(__file__).parent / "models", make_scene(30, 30)
    found = predict(scene.cube, folder / "v2_values.npz", layer=scene.truth % 2, uncertainty=True)
    expected = np.load(folder / "v2_values_expected.npy")
    np.testing.assert_allclose([found.values, found.uncertainty], expected, atol=2e-3)
