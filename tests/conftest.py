import pytest
from click.testing import CliRunner
from hypothesis import settings
from mixed_scene import BIOMASS, CUBE, SEEN, write_plots
from named_classes import SCENE
from scenes import SHARED, make_scene

from hsi_rvm import load_model, train
from hsi_rvm.cli.main import cli
from hsi_rvm.io.cubes.cube import ArrayReader
from scripts.common.sample_files import write_tiff

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def shared():
    if not SHARED.is_dir():
        pytest.skip("the real scenes are not here")
    return SHARED


@pytest.fixture(scope="session")
def scene():
    return make_scene()


@pytest.fixture(scope="session")
def trained(scene, tmp_path_factory):
    """A folder with cube.tif, labels.tif and the `run` trained on them, with spatial context."""
    folder = tmp_path_factory.mktemp("trained")
    write_tiff(folder / "cube.tif", scene.cube, wavelengths=scene.wavelengths)
    write_tiff(folder / "labels.tif", scene.sparse)
    write_tiff(folder / "truth.tif", scene.truth)
    train(folder / "cube.tif", folder / "labels.tif", output=folder / "run", validate=False)
    return folder


@pytest.fixture
def run():
    """Run the CLI, check its exit status, and return the result."""

    def invoke(*arguments, status=0):
        result = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return invoke


@pytest.fixture
def refused(run, tmp_path):
    """Check that a command fails briefly, names these causes, and leaves no file behind."""

    def check(arguments, *causes, status=1):
        before = set(tmp_path.rglob("*"))
        message = run(*arguments, status=status).stderr
        assert all(cause in message for cause in causes), message
        assert len(message) < 900
        assert set(tmp_path.rglob("*")) == before

    return check


@pytest.fixture
def three_class_cube(_in_an_empty_folder):
    """Write the scene of `named_classes` as cube.tif."""
    write_tiff("cube.tif", SCENE.cube)


@pytest.fixture(scope="session")
def model(trained):
    return load_model(trained / "run")


@pytest.fixture(scope="session")
def large():
    return make_scene(300, 330).cube


@pytest.fixture(scope="session")
def amounts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("amounts")
    plots = write_plots(folder / "plots.gpkg", biomass=BIOMASS[SEEN])
    train(write_tiff(folder / "cube.tif", CUBE), plots, target="biomass", output=folder / "run")
    return folder


@pytest.fixture
def windows_read(monkeypatch):
    """A list that gains each window that is read from a cube in memory."""
    found = []
    strips = ArrayReader.strips

    def noting(reader, windows):
        windows = list(windows)
        if reader.array.shape[2] > 1:  # and so is not a label image
            found.extend(windows)
        return strips(reader, windows)

    monkeypatch.setattr(ArrayReader, "strips", noting)
    return found
