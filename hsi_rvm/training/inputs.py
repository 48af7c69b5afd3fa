"""Opening what a run's settings name."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hsi_rvm.config import Config, Scene, listed
from hsi_rvm.errors import ConfigError, HsiRvmError
from hsi_rvm.io.formats import locate, open_cube
from hsi_rvm.io.text import read_text
from hsi_rvm.training.scenes import Inputs

_LABEL_KEYS = ("labels", "test_labels")


def split_arguments(arguments: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Settings that a config can hold, and the arrays and cubes that it cannot."""
    given = {key: value for key, value in arguments.items() if value is not None}
    objects = {
        key: value
        for key, value in given.items()
        if key in ("cube", "mask", "wavelengths", *_LABEL_KEYS)
        and not all(isinstance(each, str | os.PathLike) for each in listed(value))
    }
    return {key: value for key, value in given.items() if key not in objects}, objects


def _read_wavelengths(path: Path) -> Sequence[float]:
    words = re.split(r"[\s,;]+", read_text(locate(path)[0]).strip())
    try:
        return [float(word) for word in words if word]
    except ValueError as error:
        raise HsiRvmError(
            f"{path} must hold one wavelength a line, and no more ({error})."
        ) from error


def _open(scene: Scene, config: Config, objects: dict[str, Any]) -> Inputs:
    shared = {key: getattr(config, key) for key in ("label_field", "nodata", "wavelengths")}
    given = dict(scene) | objects
    given |= {key: value for key, value in shared.items() if given[key] is None}
    labels, test_labels = (listed(given[key]) for key in _LABEL_KEYS)
    if given["cube"] is None or not labels:
        raise ConfigError("Training needs a cube and its labels: CUBE --labels FILE, or --config.")
    if isinstance(wavelengths := given["wavelengths"], Path):
        wavelengths = _read_wavelengths(wavelengths)
    cube = open_cube(
        given["cube"], nodata=given["nodata"], mask=given["mask"], wavelengths=wavelengths
    )
    return Inputs(cube, labels, test_labels, given["label_field"])


def open_inputs(config: Config, objects: dict[str, Any]) -> list[Inputs]:
    """The top-level scene, if there is one, then those under [[scenes]]."""
    has_own = config.cube or config.labels or config.test_labels or config.mask or "cube" in objects
    first = [_open(config, config, objects)] if has_own or not config.scenes else []
    return first + [_open(scene, config, {}) for scene in config.scenes]
