"""The folder that a training run leaves."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import tomli_w

from hsi_rvm.config import Config
from hsi_rvm.io.outputs.staging import check_outputs, claimed, replaced_files, staged
from hsi_rvm.model.model import Model
from hsi_rvm.model.store import FILE_NAME, write_model
from hsi_rvm.progress import stop_if_cancelled
from hsi_rvm.report.files import REPORT_FILES, RUN_FILES
from hsi_rvm.workflows.train.inputs import Inputs
from hsi_rvm.workflows.train.maps import map_name
from hsi_rvm.workflows.train.settings import RunSettings

_CONFIG_NAME = "config.toml"


def _earlier_maps(folder: Path) -> list[Path]:
    return [path for path in folder.glob("map_*.tif") if re.fullmatch(r"map_\d+\.tif", path.name)]


@contextmanager
def drafted(settings: RunSettings, inputs: Inputs, overwrite: bool) -> Iterator[Path | None]:
    """Yield a folder to write the run in, if it has an output.

    If all goes well, that run replaces any earlier one.
    """
    folder = settings.config.output
    if folder is None:
        yield None
        return
    maps = map(map_name, range(len(inputs.sources)))
    names = *maps, *REPORT_FILES, *RUN_FILES, _CONFIG_NAME, FILE_NAME
    paths = [folder / name for name in names]
    with claimed(folder):
        kept = inputs.files
        stale = []
        if (folder / FILE_NAME).exists():
            stale = [path for path in _earlier_maps(folder) if path not in paths]
        elif settings.config_file:
            # An earlier run's own config is written again. Any other is the user's, and an input.
            kept.append(settings.config_file)
        check_outputs([*stale, *paths], kept, overwrite)
        with staged(paths) as drafts:
            yield drafts[0].parent
            stop_if_cancelled()
        for file in replaced_files(stale):
            file.unlink(missing_ok=True)


def write_model_and_config(
    folder: Path, model: Model, config: Config, objects: Collection[str]
) -> None:
    """The model, and the settings that make it again. `objects` are the keys that were no files."""
    write_model(model, folder / FILE_NAME)
    usual = Config()
    changes = {key: getattr(usual, key) for key in objects}
    changes |= {"output": None, "missing": sorted(objects)}
    table = config.model_copy(update=changes).as_table()
    (folder / _CONFIG_NAME).write_text(tomli_w.dumps(table), encoding="utf-8")
