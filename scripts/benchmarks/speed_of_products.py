"""The part of speed.py that times sensor products."""

from contextlib import chdir

import numpy as np

from hsi_rvm import open_cube, save_model, train
from scripts.benchmarks.speed_of_cubes import classify_command, mirrored
from scripts.common import sample_files
from scripts.common.sample_files import write_tiff
from scripts.common.scenes import PINES, indian_pines
from scripts.common.tables import markdown
from scripts.common.timing import measured


def products(_data, scratch):
    pines, centres = indian_pines(), np.loadtxt(PINES / "wavelengths_nm.txt")
    small = (pines.spectra / 1e4).astype(np.float32)
    run = train(open_cube(small, wavelengths=centres), pines.random(0.1, 0)[0], validate=False)
    save_model(run.model, scratch / "auto.npz")
    large, clear, rows = mirrored(small, 1200), np.zeros((1200, 1200), bool), []
    writers = {"GeoTIFF": lambda values, *_: write_tiff("cube.tif", values, centres)}
    for name in ("EnMAP", "DESIS", "EMIT", "PRISMA", "NEON", "Tanager", "AVIRIS"):
        writers[name] = getattr(sample_files, name.lower())
    with chdir(scratch):
        for name, write in writers.items():
            command = classify_command(scratch, write(large, centres, clear), "auto")
            rows.append((name, min(measured(*command, "--memory", "600") for _ in range(2))))
    plain = rows[0][1].seconds
    return markdown(
        ["product", "seconds", "speed", "peak MiB"],
        [[n, f"{r.seconds:.1f}", f"{plain / r.seconds:.2f}x", r.megabytes] for n, r in rows],
    )
