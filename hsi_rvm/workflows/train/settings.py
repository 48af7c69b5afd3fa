"""A run's settings, from `train`'s arguments and any config file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from hsi_rvm.config import Config, SceneSettings
from hsi_rvm.config_file import load_config
from hsi_rvm.dataset.dataset import Dataset
from hsi_rvm.errors import ConfigError
from hsi_rvm.io.sources import is_given, is_path, listed
from hsi_rvm.io.tables.formats import is_samples
from hsi_rvm.io.tables.table import SpectraTable

_SOURCES = ("cube", "mask", "wavelengths", "white", "dark", "labels", "test_labels", "layer")
_INHERITED = ("label_field", "group_field", "nodata", "wavelengths", "white", "dark", "ground")
_OF_ONE_SCENE = ("cube", "labels", "test_labels", "mask", "layer")
NEEDS_LABELS = "Training needs a cube and its labels: CUBE --labels FILE, a library, or --config."

Arguments = dict[str, Any]


@dataclass(frozen=True, eq=False)
class RunSettings:
    config: Config
    config_file: Path | None
    objects: Arguments  # the arrays, cubes and frames, which a config cannot hold

    @classmethod
    def of(cls, arguments: Arguments) -> "RunSettings":
        """`arguments` holds "config" and config keys. None stands for one that is not given."""
        keys = [field.alias or name for name, field in Config.model_fields.items()]
        given = {key: arguments[key] for key in keys if arguments.get(key) is not None}
        overrides, objects = _parted(given)
        scenes = overrides.get("scenes")
        if isinstance(scenes, list | tuple) and all(isinstance(scene, dict) for scene in scenes):
            parts = [_parted(scene) for scene in scenes]
            overrides["scenes"] = [settings for settings, _ in parts]
            scene_objects = [own for _, own in parts]
            if any(scene_objects):
                objects["scenes"] = scene_objects
        config_file = Path(arguments["config"]) if arguments.get("config") else None
        settings = cls(load_config(config_file, overrides), config_file, objects)
        settings._check_nothing_is_missing()
        return settings

    def scenes(self) -> list[Arguments]:
        """The keys of the top-level scene, if there is one, and then of those under [[scenes]]."""
        config = self.config
        top = {key: getattr(config, key) for key in SceneSettings.model_fields} | self.objects
        scene_objects = self.objects.get("scenes") or [{}] * len(config.scenes)
        scenes = [dict(each) | own for each, own in zip(config.scenes, scene_objects, strict=True)]
        # A dataset's cubes are those of all the scenes.
        given = [top[key] for key in _OF_ONE_SCENE if not isinstance(top[key], Dataset)]
        if any(map(is_given, given)) or not scenes:
            scenes.insert(0, top)
        for scene in scenes:
            scene |= {key: top[key] for key in _INHERITED if scene[key] is None}
            scene["keep_clouds"] = config.keep_clouds
        return scenes

    @property
    def unrecorded(self) -> list[str]:
        """The inputs that a config cannot hold: the objects, and how any dataset was opened."""
        cube = self.objects.get("cube")
        opened_with = cube.opened_with if isinstance(cube, Dataset) else []
        return sorted({*self.objects, *opened_with})

    def _check_nothing_is_missing(self) -> None:
        lacking = [
            key
            for key in self.config.missing
            if key not in self.unrecorded and not is_given(getattr(self.config, key, None))
        ]
        if lacking:
            raise ConfigError(
                f"The config is of a run that was given {' and '.join(lacking)} as arrays or open "
                "objects, which it cannot hold. Give the same again, or delete its line 'missing'."
            )


def _spectra_count(cube: Any) -> int | None:
    """None unless it is a table that is already in memory."""
    if isinstance(cube, Dataset):
        cube = cube.cubes[0]
    return len(cube) if isinstance(cube, SpectraTable) or is_samples(cube) else None


def _parted(given: Arguments) -> tuple[Arguments, Arguments]:
    """What a config can hold, and the objects that it cannot."""
    settings = {}
    objects = {}
    spectra = _spectra_count(given.get("cube"))
    for key, value in given.items():
        if key in ("labels", "test_labels") and isinstance(value, list) and len(value) == spectra:
            value = np.array(value)  # names of classes, and not of files
        if key in _SOURCES and value is not None and not all(map(is_path, listed(value))):
            objects[key] = value
        else:
            settings[key] = value
    return settings, objects
