"""Every compiled loop against its NumPy reference, and the settings that numba is given."""

import os
import subprocess
import sys

import numpy as np
import pytest
from scenes import ROOT, make_scene

from hsi_rvm import RVC, RVR, classify, train
from hsi_rvm.compute.jit import REFERENCES
from hsi_rvm.workflows.train import api  # noqa: F401  (it imports every loop)

# What each loop fills, by the positions of its arguments. The rest is scratch space.
RESULTS = {
    "_climb": lambda a: (a[5][0] + a[5][1]) @ a[0],
    "act": lambda a: a[2],
    "_argmax": lambda a: a[2],
}
MOST_CALLS = 60


def copies(arguments):
    return [each.copy() if isinstance(each, np.ndarray) else each for each in arguments]


@pytest.fixture(scope="module")
def calls():
    """The arguments with which real work calls each loop, spread over that work."""
    seen = {loop: [] for loop in REFERENCES}

    def recording(loop):
        def call(*arguments):
            if np.random.default_rng(len(counted)).random() < 3 / (1 + len(seen[loop])) ** 1.2:
                seen[loop].append(copies(arguments))
            counted.append(1)
            return loop(*arguments)

        return call

    counted, scene = [], make_scene(37, 70, noise=200)
    with pytest.MonkeyPatch.context() as patch:
        for loop in REFERENCES:
            patch.setattr(sys.modules[loop.py_func.__module__], loop.__name__, recording(loop))
        model = train(scene.cube, scene.sparse, validate=False, jobs=1).model
        classify(scene.cube.swapaxes(1, 2).copy().swapaxes(1, 2)[:9, :3], model, jobs=1)
        X = np.random.default_rng(0).normal(size=(400, 3))
        RVR(kernel="wavelet", n_jobs=1).fit(
            X, np.sin(X[:, 0]) + X[:, 1] ** 2 + np.cos(99 * X[:, 2])
        )
        RVC(n_jobs=1).fit(X, X[:, 0] > np.cos(99 * X[:, 2]))
    return seen


@pytest.mark.parametrize("loop", REFERENCES, ids=lambda loop: loop.__name__)
def test_each_loop_equals_its_reference(loop, calls):
    assert calls[loop]
    result = RESULTS.get(loop.__name__, lambda arguments: arguments[-1])
    for arguments in calls[loop][:: len(calls[loop]) // MOST_CALLS + 1]:
        ours, theirs = copies(arguments), copies(arguments)
        returned = loop(*ours) or 0, REFERENCES[loop](*theirs) or 0
        assert returned[0] == pytest.approx(returned[1], rel=1e-3, abs=0.02)
        scale = np.abs(result(theirs)).max(initial=1e-9)
        np.testing.assert_allclose(result(ours), result(theirs), rtol=1e-3, atol=1e-4 * scale)


def python(code, **settings):
    environment = os.environ | settings | {"PYTHONPATH": str(ROOT / "tests")}
    return subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)


def test_training_and_mapping_without_the_compiler():
    code = """
import hsi_rvm, scenes
scene = scenes.make_scene(30, 45, noise=100)
model = hsi_rvm.train(scene.cube, scene.sparse, validate=False, rvm={"max_basis": 40}).model
print((hsi_rvm.classify(scene.cube, model).classes == scene.truth).mean())
"""
    assert float(python(code, NUMBA_DISABLE_JIT="1")) > 0.97


def test_a_generic_processor(tmp_path):
    code = """
import numpy as np
from hsi_rvm import wavelet_kernel
from hsi_rvm.compute.lanes import BYTES
X = np.random.default_rng(0).random((40, 5), np.float32)
u = X[:, None] - X
formula = (np.cos(1.75 * u) * np.exp(-u * u / 2)).prod(axis=2)
print(BYTES, np.abs(wavelet_kernel(X, X, 1) - formula).max())
"""
    lanes, error = python(code, NUMBA_CPU_NAME="generic", NUMBA_CACHE_DIR=str(tmp_path)).split()
    assert lanes == "64" and float(error) < 1e-5
