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
    both = {key for key in over if isinstance(over[key], dict) and isinstance(base.get(key), dict)}
    return base | over | {key: base[key] | over[key] for key in both}


def _validated(table: dict[str, Any], name: object, folder: Path | None) -> Config:
    try:
        return Config.model_validate(table, context=folder)
    except ValidationError as error:
        first = error.errors()[0]
        # Pydantic also names the members of a union, which mean nothing to the user.
        keys = [str(key) for key in first["loc"] if re.fullmatch(r"\w+", str(key))]
        where = f"{'.'.join(keys)}: " if keys else ""
        wishes = [each["msg"] for each in error.errors() if each["loc"][:2] == first["loc"][:2]]
        message = "; or ".join(dict.fromkeys(wishes[:2])).removeprefix("Value error, ")
        found = "" if isinstance(first["input"], dict) else f", not {first['input']!r:.60}."
        raise ConfigError(f"{name}: {where}{message}{found}") from None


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
    spelt = Config.model_validate(_preset_values(table["preset"])).model_dump()
    return table | {
        section: {
            key: value for key, value in table[section].items() if value != spelt[section][key]
        }
        for section in PRESETS["paper"]
        if section in table
    }


def _warn_of_contradictions(config: Config) -> None:
    keys = [
        f"{section}.{key}"
        for section, values in PRESETS[config.preset].items()
        for key, value in values.items()
        if getattr(getattr(config, section), key) != value
    ]
    if keys:
        log.warning("These settings override the preset '%s': %s.", config.preset, ", ".join(keys))


def load_config(path: Path | None, overrides: dict[str, Any]) -> Config:
    """The preset's values, then the file's, then the overrides."""
    table = {} if path is None else _read(path)
    if "split" in overrides or "test_labels" in overrides:
        table.pop("split", None)
    if "preset" in overrides and "preset" in table:
        table = _without_preset(table)
    table = _merged(table, overrides)
    config = _validated(_merged(_preset_values(table.get("preset")), table), "Settings", None)
    _warn_of_contradictions(config)
    return config
