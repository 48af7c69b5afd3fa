import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest
from scenes import make_scene

from hsi_rvm import HsiRvmError, classify, load_model

RELEASED = Path(__file__).parent / "models"


def test_a_version_1_model_still_gives_its_probabilities():
    found = classify(make_scene(30, 30).cube, RELEASED / "v1.npz", probabilities=True)
    np.testing.assert_allclose(
        found.probabilities, np.load(RELEASED / "v1_expected.npy"), atol=5e-3
    )
    assert found.legend.names[5] == "Reed"


@pytest.fixture
def arrays(trained):
    return dict(np.load(trained / "run" / "model.npz"))


@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.999])
def test_a_cut_file(refused, trained, share):
    whole = (trained / "run" / "model.npz").read_bytes()
    Path("m.npz").write_bytes(whole[: int(share * len(whole))])
    refused(["classify", trained / "cube.tif", "--model", "m.npz"], "damaged", "train a new one")


def test_every_array_is_checked(arrays):
    for key in set(arrays) - {"meta", "context.guide"}:
        for bad in (arrays[key][..., :-1], arrays[key] * np.nan):
            np.savez("m.npz", **arrays | {key: bad})
            with pytest.raises(HsiRvmError, match="damaged"):
                load_model("m.npz")


class Payload:
    def __reduce__(self):
        return Path("ran").touch, ()


def test_loading_never_runs_code(arrays):
    np.savez("object.npz", **arrays | {"classifier.bias": np.array([Payload()])})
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
