"""`hsi-rvm classify` on bad input, a full disk and a signal."""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from scenes import write_envi

from hsi_rvm import classify, suggest
from scripts.common.sample_files import write_tiff


def test_bad_input(refused, trained, scene):
    cube, model = trained / "cube.tif", ["--model", trained / "run"]
    write_tiff("few.tif", scene.cube[..., :9])
    write_tiff("mine.tif", scene.cube)
    refused(["classify", cube], "run does not exist", "Train first")
    refused(["classify", "few.tif", *model], "9 bands", "24")
    refused(["classify", cube, *model, "-o", "m.jpg"], ".tif")
    refused(["classify", cube, *model, "--confidence", "c.png"], "PNG")
    refused(["classify", cube, *model, "-o", "few.tif"], "--overwrite")
    refused(["classify", "mine.tif", *model, "-o", "mine.tif", "--overwrite"], "is an input")
    refused(["classify", cube, *model, "-o", "a.tif", "--confidence", "a.tif"], "Two outputs")
    write_envi("e.dat", scene.cube)
    refused(["classify", "e.dat", *model, "-o", "e.img", "--overwrite"], "e.hdr is an input")


def command(trained, cube, *more):
    return [sys.executable, "-m", "hsi_rvm", "classify", cube, "--model", trained / "run", *more]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
@pytest.mark.parametrize(
    ("name", "limit"), [("m.tif", 900), ("m.tif", 4000), ("m.hdr", 4000), ("m.mat", 900)]
)
def test_a_full_disk_harms_nothing(trained, large, name, limit):
    import resource

    classify(write_tiff("x.tif", large), trained / "run")  # compiles what the command needs
    Path(name).write_text("earlier")
    result = subprocess.run(
        command(trained, "x.tif", "-o", name, "--overwrite"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1 and "free space" in result.stderr
    assert "Traceback" not in result.stderr
    assert Path(name).read_text() == "earlier"
    assert {path.name for path in Path().iterdir()} == {"x.tif", name}


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize("number", [2, 9, 15])
def test_a_signal_leaves_nothing_that_looks_finished(trained, large, number):
    import signal

    write_envi("x.img", np.tile(large, (6, 4, 1)))
    Path("m.tif").write_text("earlier")
    process = subprocess.Popen(
        command(trained, "x.img", "-o", "m.tif", "--overwrite"),
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while process.poll() is None and not list(Path().glob(".*/m.tif")):
        time.sleep(0.01)
    process.send_signal(number)
    assert process.wait() != 0
    assert Path("m.tif").read_text() == "earlier"
    assert bool(list(Path().glob(".*"))) == (number == 9)


def test_odd_arguments(refused, trained, scene):
    cube, model = trained / "cube.tif", trained / "run"
    refused(["classify", cube, "--model", model, "--gain", "nan"], "gain")
    for labels in (str(trained / "labels.tif"), scene.sparse):
        found = suggest(cube, model, labels=labels)
        assert len(found["row"]) and not scene.sparse[found["row"], found["col"]].any()
