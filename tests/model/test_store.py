"""The model file: what it keeps, and cut, damaged or newer ones."""

import json
import pickle
import re
import zipfile
from pathlib import Path

import numpy as np
import pytest
from fuzzing import ODD, ROUNDS, survives
from scenes import EASY, RELEASED, make_scene

from hsi_rvm import HsiRvmError, classify, load_model, save_model, train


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


@pytest.mark.parametrize(
    "settings",
    [
        {"reducer": {"method": "none"}, "rvm": {"kernel": "wavelet", "multi_class": "ovo"}},
        {
            "reducer": {"method": "pca"},
            "rvm": {"kernel": "poly", "solver": "mackay", "max_basis": 40},
        },
        {"reducer": {"method": "rbf"}, "rvm": {"kernel": "linear"}, "teacher": {"enabled": False}},
        {"whitening": {"method": "none"}, "context": {"mix": [1, 0, 1, 0], "vote": True}},
        {"calibration": {"enabled": False}, "teacher": {"gamma": 1, "ridge": 0.1}},
    ],
)
def test_any_stages_save_and_load(settings):
    model = train(EASY.cube, EASY.sparse, validate=False, **settings).model
    save_model(model, "m.npz")
    before, after = (classify(EASY.cube, m, probabilities=True) for m in (model, "m.npz"))
    np.testing.assert_array_equal(before.probabilities, after.probabilities)
    assert (after.classes == EASY.truth).mean() > 0.95


@pytest.mark.parametrize("name", ["v1", "v2", "v3"])
def test_model_files(name):
    whole, cube = RELEASED / f"{name}.npz", make_scene(12, 12).cube
    arrays, rng, outcomes = dict(np.load(whole)), np.random.default_rng(0), set()
    description = arrays["meta"].tobytes().decode()
    for round_ in range(ROUNDS):
        if round_ % 4:
            values = list(
                re.finditer(r'(?<=": )(-?[0-9][-+.e0-9]*|"[^"]*"|true|false|null)', description)
            )
            start, end = values[rng.integers(len(values))].span()
            text = (
                description[:start] + ODD[rng.integers(len(ODD) // 2, len(ODD))] + description[end:]
            )
            np.savez("m.npz", **arrays | {"meta": np.frombuffer(text.encode(), "u1")})
        else:
            data = np.fromfile(whole, "u1")
            data[rng.integers(len(data), size=2)] ^= 255
            data.tofile("m.npz")
        outcomes.add(survives(lambda path: classify(cube, load_model(path)), "m.npz"))
    assert outcomes == {True, False}


def test_what_is_no_model_is_named(scene, model):
    with pytest.raises(HsiRvmError, match=r"MatchedModel.*Give a Model"):
        classify(scene.cube, model.match(scene.cube))
