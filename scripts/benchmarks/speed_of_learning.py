"""The parts of speed.py that time kernels and training."""

import sys

import numpy as np
from scipy.io import loadmat, savemat
from sklearn.datasets import make_friedman1
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import scale

from hsi_rvm import RVC, RVR, train, wavelet_kernel
from hsi_rvm.compute.threads import single_threaded_blas
from hsi_rvm.learn.kernels import Kernel
from scripts.common.peers import tuned_svm
from scripts.common.scenes import PINES, indian_pines, salinas_a
from scripts.common.tables import markdown
from scripts.common.timing import HSI_RVM, measured, quickest, timed


def kernel(_data, _scratch):
    def plain(X):
        differences = ((x - X) / np.float32(20) for x in X)
        return np.array([(np.cos(1.75 * u) * np.exp(-u * u / 2)).prod(axis=1) for u in differences])

    X = np.random.default_rng(0).normal(size=(1024, 200)).astype(np.float32)
    ours, theirs = quickest(wavelet_kernel, X, X, 20.0)[0], quickest(plain, X)[0]
    row = ["1024 x 1024 x 200, float32", f"{ours:.4f}", f"{theirs:.2f}", f"{theirs / ours:.0f}x"]
    return markdown(["wavelet kernel", "ours (s)", "NumPy (s)", "ratio"], [row])


def peak(_data, _scratch):
    """One core's arithmetic. Unset OPENBLAS_CORETYPE, so that BLAS uses its best kernel."""
    rng = np.random.default_rng(0)
    square, planes = rng.random((2048, 2048), np.float32), rng.random((200, 1024), np.float32)
    vectors = planes.T[:256].copy()
    with single_threaded_blas():
        rows = [["BLAS matrix product", 2048**3 / quickest(np.matmul, square, square)[0]]]
    # The multiplications that each kernel needs for one band of one pair
    for name, steps in (("linear", 1), ("rbf", 1), ("wavelet", 3.25)):
        basis = Kernel(name, gamma=0.01, scale=20).against(vectors)
        rows.append([f"{name} kernel", steps * planes.size * 256 / quickest(basis, planes)[0]])
    cells = [[name, f"{rate / 1e9:.0f}"] for name, rate in rows]
    return markdown(["float32, one core", "billion multiply-adds a second"], cells)


def rvm_problems(data):
    """Each problem's name, estimator, gamma, and X and y for training and then testing."""
    pines = indian_pines()
    for seed in range(5):
        yield (
            f"Indian Pines 10%, split {seed}",
            RVC,
            0.002,
            pines.standardised(*pines.random(0.1, seed)),
        )
    for size in (100, 3000):
        split = pines.standardised(*pines.random(6 if size == 100 else size / 10249, 0))
        yield "Indian Pines", RVC, 0.002, split
    if data:
        salinas = salinas_a(data)
        yield "Salinas-A 10%", RVC, 0.002, salinas.standardised(*salinas.random(0.1, 0))
        houston = loadmat(data / "houston2013" / "spectra.mat", squeeze_me=True)
        X, held, y, truth = train_test_split(
            scale(houston["X"]), houston["y"], train_size=0.5, random_state=0
        )
        yield "Houston spectra", RVC, 0.002, (X, y, held, truth)
    for size in (100, 1000):
        X, y = make_friedman1(size + 1000, noise=1, random_state=0)
        yield "Friedman regression", RVR, 0.1, (X[:size], y[:size], X[size:], y[size:])
    x = np.random.default_rng(0).uniform(-10, 10, (1100, 1))
    y = np.sinc(x[:, 0] / np.pi) + np.random.default_rng(1).normal(0, 0.1, 1100)
    yield "Noisy sinc", RVR, 0.1, (x[:100], y[:100], x[100:], y[100:])


def rvm(data, _scratch):
    import fastrvm

    rows = []
    for name, estimator, gamma, (X, y, held, truth) in rvm_problems(data):
        ours, model = quickest(estimator(gamma=gamma).fit, X, y)
        peer = getattr(fastrvm, estimator.__name__)(
            gamma=gamma, max_iter=600, fit_intercept=True, n_jobs=2
        )
        theirs = timed(peer.fit, X, y)[0]
        theirs = quickest(peer.fit, X, y)[0] if theirs < 5 else theirs
        scores = (f"{100 * each.score(held, truth):.1f}" for each in (model, peer))
        rows.append(
            [name, len(X), f"{ours:.3f}", f"{theirs:.3f}", f"{theirs / ours:.1f}x", *scores]
        )
    headings = ["problem", "samples", "ours (s)", "fastrvm (s)", "ratio", "our score", "its score"]
    return markdown(headings, rows)


_FIT = """
import sys, time
from sklearn.datasets import make_classification
from hsi_rvm import RVC
size = int(sys.argv[1])
X, y = make_classification(size, 30, n_informative=12, n_classes=10, random_state=0)
RVC().fit(X[:200], y[:200])
started = time.perf_counter()
RVC().fit(X, y)
print(time.perf_counter() - started)
"""


def scaling(_data, _scratch):
    runs = {size: measured(sys.executable, "-c", _FIT, size) for size in (5000, 50_000)}
    rows = [[size, f"{float(run.output):.1f}", run.megabytes] for size, run in runs.items()]
    return markdown(["`RVC.fit`, 10 classes: samples", "seconds", "peak MiB"], rows)


def training(_data, scratch):
    pines = indian_pines()
    labels, _ = pines.random(0.1, 0)
    savemat(scratch / "labels.mat", {"labels": labels})
    search, svm = quickest(tuned_svm, pines.spectra[labels > 0], labels[labels > 0])
    rows = [["SVM grid search", f"{search:.2f}", "", len(svm[-1].best_estimator_.support_)]]
    for preset in ("paper", "spectral", "auto"):
        seconds, run = quickest(train, pines.cube, labels, preset=preset, validate=False)
        command = [
            *HSI_RVM,
            "train",
            PINES / "Indian_pines_corrected.mat",
            "--labels",
            scratch / "labels.mat",
        ]
        whole = quickest(
            measured, *command, "--preset", preset, "--no-validate", "-o", scratch, "--overwrite"
        )[0]
        times = (f"{each:.2f} ({each / search:.2f}x)" for each in (seconds, whole))
        rows.append([f"`{preset}`", *times, run.metrics["relevance_vectors"]])
    return markdown(
        ["Indian Pines 10%", "in Python (s)", "command, with map and report (s)", "vectors"], rows
    )
