"""Reading the settings: a preset's, a file's, and then the flags'."""

import logging
import re
import tomllib
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from hsi_rvm.config import PRESETS, Config
from hsi_rvm.errors import ConfigError, HsiRvmError
from hsi_rvm.io.text import read_text

log = logging.getLogger(__name__)


def _merged(base: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    """`over` wins, key by key within a section."""
    merged = base | over
    for key, section in over.items():
        if isinstance(section, dict) and isinstance(base.get(key), dict):
            merged[key] = base[key] | section
    return merged


def _explained(error: ValidationError) -> str:
    """The first fault: where it is, what is wanted there, and what was found."""
    faults = error.errors()
    first = faults[0]
    # Pydantic also names the members of a union, which mean nothing to the user.
    keys = [str(key) for key in first["loc"] if re.fullmatch(r"\w+", str(key))]
    where = f"{'.'.join(keys)}: " if keys else ""
    wishes = [fault["msg"] for fault in faults if fault["loc"][:2] == first["loc"][:2]]
    wanted = "; or ".join(dict.fromkeys(wishes[:2])).removeprefix("Value error, ")
    found = "" if isinstance(first["input"], dict) else f", not {first['input']!r:.60}."
    return f"{where}{wanted}{found}"


def _validated(table: dict[str, Any], name: object, folder: Path | None) -> Config:
    try:
        return Config.model_validate(table, context=folder)
    except ValidationError as error:
        raise ConfigError(f"{name}: {_explained(error)}") from None


def _read(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise HsiRvmError(f"The config {path} does not exist. Check the path.")
    text = read_text(path)
    try:
        table = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        hint = " Write paths with / or in single quotes." if "\\" in text else ""
        raise ConfigError(f"{path} is not valid TOML: {error}.{hint}") from None
    config = _validated(table, path, path.parent)
    return config.model_dump(by_alias=True, exclude_unset=True)


def _preset_values(preset: Any) -> dict[str, dict[str, Any]]:
    return PRESETS.get(str(preset).strip().lower(), {})


def _without_preset(table: dict[str, Any]) -> dict[str, Any]:
    """A run's config spells its preset out. Another preset must not be buried under that."""
    preset = Config.model_validate(_preset_values(table["preset"])).model_dump()
    table = dict(table)
    for section in PRESETS["paper"]:  # it sets every section that any preset does
        if section in table:
            settings = table[section].items()
            table[section] = {
                key: value for key, value in settings if value != preset[section][key]
            }
    return table


def _warn_of_contradictions(config: Config) -> None:
    keys = []
    for name, preset_values in PRESETS[config.preset].items():
        section = getattr(config, name)
        for key, value in preset_values.items():
            if getattr(section, key) != value:
                keys.append(f"{name}.{key}")
    if keys:
        log.warning("These settings override the preset '%s': %s.", config.preset, ", ".join(keys))


def names_output(path: Path | None) -> bool:
    """Whether the config file says where a run goes."""
    return path is not None and "output" in _read(path)


def load_config(path: Path | None, overrides: dict[str, Any]) -> Config:
    """The preset's values, then the file's, then the overrides."""
    table = {} if path is None else _read(path)
    if "split" in overrides or "test_labels" in overrides:
        table.pop("split", None)
    if "preset" in overrides and "preset" in table:
        table = _without_preset(table)
    table = _merged(table, overrides)
    table = _merged(_preset_values(table.get("preset")), table)
    config = _validated(table, "Settings", None)
    _warn_of_contradictions(config)
    return config
