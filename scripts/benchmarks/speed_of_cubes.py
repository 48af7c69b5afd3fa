"""The parts of speed.py that time reading and classifying large cubes."""

import os
import pickle
import re
import sys
from functools import partial

import h5py
import numpy as np
import rasterio
import spectral
from llvmlite import binding
from scipy.io import loadmat, savemat
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.svm import SVC

from hsi_rvm import open_cube, save_model, train
from hsi_rvm.features.whitening import SceneStatistics
from hsi_rvm.io.cubes.envi import DATA_TYPES
from scripts.common.scenes import indian_pines
from scripts.common.tables import markdown
from scripts.common.timing import HSI_RVM, measured, quickest

PRESETS = ("spectral", "auto", "paper")
ENVI_AXES = {"BSQ": (2, 0, 1), "BIL": (0, 2, 1), "BIP": (0, 1, 2)}
TIFFS = {
    "striped GeoTIFF": {},
    "tiled GeoTIFF": {"tiled": True},
    "band-interleaved GeoTIFF": {"interleave": "band"},
    "compressed GeoTIFF": {"tiled": True, "compress": "deflate", "predictor": 2, "num_threads": 2},
}
LAYOUTS = [*ENVI_AXES, *TIFFS, "MATLAB 7.3"]


def mirrored(array, side):
    padding = [(0, side - length) for length in array.shape[:2]]
    return np.pad(array, padding + [(0, 0)] * (array.ndim - 2), "symmetric")


def write_cube(folder, cube, layout):
    rows, cols, bands = cube.shape
    for old in folder.glob("cube.*"):
        old.unlink()
    path = folder / (
        "cube.img" if layout in ENVI_AXES else "cube.tif" if layout in TIFFS else "cube.mat"
    )
    if layout in ENVI_AXES:
        with path.open("wb") as file:
            for part in cube.transpose(ENVI_AXES[layout]):
                file.write(np.ascontiguousarray(part))
        code = next(code for code, kind in DATA_TYPES.items() if kind == cube.dtype)
        sizes = f"samples = {cols}\nlines = {rows}\nbands = {bands}\ndata type = {code}"
        path.with_suffix(".hdr").write_text(
            f"ENVI\n{sizes}\ninterleave = {layout.lower()}\nbyte order = 0\n"
        )
    elif layout in TIFFS:
        with rasterio.open(
            path, "w", "GTiff", cols, rows, bands, dtype=cube.dtype, **TIFFS[layout]
        ) as out:
            for top in range(0, rows, 256):
                part = cube[top : top + 256].transpose(2, 0, 1)
                out.write(part, window=((top, top + part.shape[1]), (0, cols)))
    elif layout == "MATLAB 5":
        savemat(path, {"cube": cube})
    else:
        with h5py.File(path, "w") as file:
            file["cube"] = cube.T
    os.sync()  # so that writing it back does not compete with what is timed
    return path


def save_models(folder, cube, labels):
    for preset in PRESETS:
        model = train(cube, labels, preset=preset, validate=False).model
        save_model(model, folder / f"{preset}.npz", overwrite=True)


def classify_command(folder, path, preset, *more):
    model, output = folder / f"{preset}.npz", folder / "map.tif"
    return [*HSI_RVM, "classify", path, "--model", model, "-o", output, "--overwrite", "-q", *more]


def rate(classifier, X, y, pixels):
    classifier.fit(X.astype(np.float32), y)
    held = np.resize(X, (pixels, X.shape[1])).astype(np.float32)
    return pixels / quickest(classifier.predict, held)[0]


def without_avx512(folder):
    """Settings under which numba and NumPy run as on most laptops."""
    features = binding.get_host_cpu_features()
    kept = (
        f"{'+' if on and not re.match('avx512|avx10|evex', name) else '-'}{name}"
        for name, on in features.items()
    )
    return {
        "NUMBA_CPU_FEATURES": ",".join(kept),
        "NUMBA_CACHE_DIR": str(folder / "avx2"),
        "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    }


def classifying(_data, scratch):
    from sklearnex.svm import SVC as IntelSVC

    pines, side = indian_pines(), 2000
    labels, test = pines.random(0.1, 0)
    X, y, _, _ = pines.standardised(labels, test)
    statistics = SceneStatistics.of_patches(pines.spectra[None], pines.valid[None])
    mnf = X @ statistics.whitening("neighbours", 20)[0].T
    fastest = rate(IntelSVC(C=100, gamma=0.002), X, y, 200_000)
    peers = {
        "scikit-learn-intelex SVC": fastest,
        "the same on 20 MNF components, not counting the MNF": rate(
            IntelSVC(C=100), mnf, y, 200_000
        ),
        "scikit-learn SVC": rate(SVC(C=100, gamma=0.002), X, y, 20_000),
        "200-tree forest": rate(RandomForestClassifier(200, n_jobs=-1), X, y, 200_000),
    }

    def row(name, command, peer=fastest, settings=None):
        runs = [min(measured(*command(p), settings=settings) for _ in range(2)) for p in PRESETS]
        ratios = (f"{side**2 / run.seconds / peer:.1f}x ({run.seconds:.1f} s)" for run in runs)
        return [name, *ratios, max(run.megabytes for run in runs)]

    small, rows = pines.spectra.astype(np.int16), []
    save_models(scratch, small, labels)
    large = mirrored(small, side)
    for layout in LAYOUTS:
        path = write_cube(scratch, large, layout)
        command = partial(classify_command, scratch, path)
        rows.append(row(layout, command))
        if layout in ("BIL", "tiled GeoTIFF"):
            rows.append(row(f"{layout}, AVX2 only", command, settings=without_avx512(scratch)))
        if layout == "BIL":
            shares = "--probabilities", scratch / "p.tif"
            rows.append(row("BIL, `--probabilities`", lambda p, c=command, s=shares: c(p, *s)))
            code = "import sys, hsi_rvm; hsi_rvm.classify(*sys.argv[1:])"
            call = sys.executable, "-c", code, path
            rows.append(row("BIL, Python API", lambda p, c=call: [*c, scratch / f"{p}.npz"]))
    # Other radiometry, so that the cube is aligned.
    hazy = (small * np.linspace(0.9, 1.1, 200) + np.geomspace(300, 1, 200)).astype(np.int16)
    path = write_cube(scratch, mirrored(hazy, side), "BIL")
    rows.append(row("BIL, other gains and haze", partial(classify_command, scratch, path)))
    # More bands by interpolation, with a little noise of their own.
    finer = np.apply_along_axis(partial(np.interp, np.linspace(0, 199, 425), range(200)), 2, small)
    finer = (finer + np.random.default_rng(0).normal(0, 2, finer.shape)).astype(np.float32)
    save_models(scratch, finer, labels)
    peer = rate(IntelSVC(C=100, gamma=0.002 * 200 / 425), scale(finer[labels > 0]), y, 200_000)
    peers["scikit-learn-intelex SVC on 425 bands"] = peer
    path = write_cube(scratch, mirrored(finer, side), "BIL")
    rows.append(row("BIL, 425 bands, float32", partial(classify_command, scratch, path), peer))
    table = markdown(
        ["peer, from memory", "pixels a second"], [[n, f"{r:,.0f}"] for n, r in peers.items()]
    )
    return table + "\n" + markdown(["cube", *PRESETS, "peak MiB"], rows)


def library_readers(path, layout):
    """Ways in which the format's own libraries read the file, 64 or 256 lines at a time."""

    def with_gdal(**options):
        with rasterio.Env(**options), rasterio.open(path) as dataset:
            step = max(64, dataset.block_shapes[0][0])
            for top in range(0, dataset.height, step):
                dataset.read(window=((top, top + step), (0, dataset.width)))

    def with_spectral():
        mapped = spectral.open_image(str(path.with_suffix(".hdr"))).open_memmap()
        for top in range(0, len(mapped), 64):
            mapped[top : top + 64].copy("K")

    def with_h5py():
        with h5py.File(path) as file:
            for left in range(0, file["cube"].shape[1], 64):
                file["cube"][:, left : left + 64]

    if layout in ENVI_AXES:
        return {"Spectral Python": with_spectral, "rasterio": with_gdal}
    if layout in TIFFS:
        return {
            "rasterio": with_gdal,
            "rasterio, direct IO": partial(with_gdal, GTIFF_DIRECT_IO=True),
        }
    return {"SciPy": partial(loadmat, path)} if layout == "MATLAB 5" else {"h5py": with_h5py}


def stream(path):
    cube = open_cube(path)
    for strip in cube.strips(cube.split(cube.grid.whole)):
        cube.valid(strip, np.arange(cube.bands.count))


def readers(_data, scratch):
    large, rows = mirrored(indian_pines().spectra.astype(np.int16), 1600), []
    for layout in [*LAYOUTS, "MATLAB 5"]:
        path = write_cube(scratch, large, layout)
        ours = quickest(stream, path)[0]
        theirs, name = min(
            (quickest(read)[0], n) for n, read in library_readers(path, layout).items()
        )
        rows.append([layout, f"{ours:.2f}", name, f"{theirs:.2f}", f"{theirs / ours:.2f}x"])
    return markdown(
        ["1 GB cube", "ours (s)", "quickest library", "its time (s)", "our speed"], rows
    )


def memory(_data, scratch):
    pines, rows = indian_pines(), []
    for side in (1120, 3540):
        path = write_cube(scratch, mirrored(pines.spectra.astype(np.int16), side), "BIL")
        truth = mirrored(pines.truth.astype(np.uint8), side)
        cells = [f"{path.stat().st_size / 1e9:.1f} GB"]
        for count in (300_000, 2000):
            kept = np.random.default_rng(0).random(truth.shape) < count / np.count_nonzero(truth)
            savemat(scratch / "labels.mat", {"labels": truth * kept})
            command = [*HSI_RVM, "train", path, "--labels", scratch / "labels.mat", "--overwrite"]
            cells.insert(1, measured(*command, "-o", scratch / "run"))
        (scratch / "run" / "model.npz").replace(scratch / "auto.npz")
        for more in ((), ("--probabilities", scratch / "p.tif")):
            cells.append(measured(*classify_command(scratch, path, "auto", *more)))
        rows.append([cells[0], *(f"{run.seconds:.1f} s, {run.megabytes} MiB" for run in cells[1:])])
    headings = [
        "`train`, 2,000 labels",
        "`train`, 300,000 labels",
        "`classify`",
        "with `--probabilities`",
    ]
    return markdown(["BIL cube", *headings], rows)


_SVC_SCRIPT = """
import pickle, sys, rasterio
with rasterio.open(sys.argv[1]) as source:
    cube, profile = source.read(), source.profile | {"count": 1, "dtype": "uint8"}
with open(sys.argv[2], "rb") as file:
    classes = pickle.load(file).predict(cube.reshape(len(cube), -1).T)
with rasterio.open(sys.argv[3], "w", **profile) as target:
    target.write(classes.reshape(1, *cube.shape[1:]))
"""


def startup(_data, scratch):
    pines = indian_pines()
    labels, small = pines.random(0.1, 0)[0], pines.spectra.astype(np.int16)
    save_models(scratch, small, labels)
    path = write_cube(scratch, small, "striped GeoTIFF")
    svm = make_pipeline(StandardScaler(), SVC(C=100, gamma=0.002)).fit(
        small[labels > 0], labels[labels > 0]
    )
    (scratch / "svm.pickle").write_bytes(pickle.dumps(svm))
    script = [
        sys.executable,
        "-W",
        "ignore",
        "-c",
        _SVC_SCRIPT,
        path,
        scratch / "svm.pickle",
        scratch / "svm.tif",
    ]
    pairs = {
        "`--help`, against `import click`": (
            [*HSI_RVM, "--help"],
            [sys.executable, "-c", "import click"],
        ),
        "`classify` Indian Pines, against rasterio and a fitted SVC": (
            classify_command(scratch, path, "auto"),
            script,
        ),
    }
    rows = []
    for name, commands in pairs.items():
        ours, theirs = (min(measured(*command).seconds for _ in range(5)) for command in commands)
        rows.append([name, f"{ours:.3f}", f"{theirs:.3f}", f"{ours / theirs:.2f}"])
    empty = {"NUMBA_CACHE_DIR": str(scratch / "new"), "MPLCONFIGDIR": str(scratch / "new")}
    demo = *HSI_RVM, "demo", "-q", "--overwrite", "-o", scratch / "demo"
    first, *later = (measured(*demo, settings=empty).seconds for _ in range(3))
    rows.append(
        [
            "The first `demo`, against a later one",
            *(f"{s:.2f}" for s in (first, min(later), first / min(later))),
        ]
    )
    return markdown(["whole process", "ours (s)", "peer (s)", "ours / peer"], rows)
