"""The model file: named arrays and JSON in a zip. Loading one never runs code."""

import hashlib
import json
import tokenize
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hsi_rvm import limits
from hsi_rvm.arrays import Array
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.outputs.staging import check_outputs, staged
from hsi_rvm.io.sources import FilePath, is_path
from hsi_rvm.keywords import checks_keywords
from hsi_rvm.model.migrations import from_version_1, from_version_2
from hsi_rvm.model.model import Model
from hsi_rvm.stage import UnknownStageError, expect
from hsi_rvm.version import __version__

FORMAT_VERSION = 3
FILE_NAME = "model.npz"
_DAMAGE = (
    zipfile.BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError, AttributeError,
    MemoryError, ArithmeticError, RuntimeError, SyntaxError, tokenize.TokenError, OSError,
)  # fmt: skip


class ModelFile(NamedTuple):
    model: Model
    format_version: int


def _without_arrays(value: Any, name: str, arrays: dict[str, Array]) -> Any:
    """The value as JSON. Each of its arrays moves to `arrays`, and leaves its name there."""
    if isinstance(value, np.ndarray):
        arrays[name] = value
        return {"array": name}
    if isinstance(value, dict):
        return {key: _without_arrays(each, f"{name}.{key}", arrays) for key, each in value.items()}
    if isinstance(value, list):
        return [_without_arrays(each, f"{name}.{n}", arrays) for n, each in enumerate(value)]
    return value


def _with_arrays(value: Any, arrays: Mapping[str, Array]) -> Any:
    if isinstance(value, dict):
        if set(value) == {"array"}:
            return arrays[value["array"]]
        return {key: _with_arrays(each, arrays) for key, each in value.items()}
    return [_with_arrays(each, arrays) for each in value] if isinstance(value, list) else value


def fingerprint(model: Model) -> str:
    """The same for any two copies of a model, and different for another."""
    arrays: dict[str, Array] = {}
    outline = _without_arrays(model.to_record(), "", arrays)
    digest = hashlib.sha256(json.dumps(outline).encode())
    for array in arrays.values():
        digest.update(np.ascontiguousarray(array, "<f4").tobytes())
    return digest.hexdigest()[:16]


def write_model(model: Model, path: Path) -> None:
    arrays: dict[str, Array] = {}
    meta = {
        "format_version": FORMAT_VERSION,
        "written_by": f"hsi-rvm {__version__}",
        "model": _without_arrays(model.to_record(), "model", arrays),
    }
    with path.open("wb") as file:
        text = np.frombuffer(json.dumps(meta).encode(), np.uint8)
        np.savez(file, allow_pickle=False, meta=text, **arrays)


@checks_keywords
def save_model(model: Model, path: FilePath, overwrite: bool = False) -> None:
    """Write a model to a file.

    Parameters
    ----------
    model : Model
        From `train` or `load_model`.
    path : path
        The file, such as "model.npz".
    overwrite : bool
        Replace the file if it exists.
    """
    check_outputs([Path(path)], (), overwrite)
    with staged([Path(path)]) as (draft,):
        write_model(model, draft)


def model_file(path: FilePath) -> Path:
    file = Path(path, FILE_NAME) if Path(path).is_dir() else Path(path)
    if not file.is_file():
        raise HsiRvmError(
            f"The model {file} does not exist. Train first, or name one with --model."
        )
    return file


def _unpacked(contents: Mapping[str, Array]) -> ModelFile:
    meta = json.loads(contents["meta"].tobytes())
    version = meta["format_version"]
    if version > FORMAT_VERSION:
        raise UnknownStageError(f"format version {version}")
    if version == 1:
        record = from_version_1(meta, contents)
    else:
        record = _with_arrays(meta["model"], contents)
    if version <= 2:
        record = from_version_2(record)
    expect(record["stage"] == "Model", "contents")
    return ModelFile(Model.from_record(record), version)


def read_model(path: FilePath) -> ModelFile:
    file = model_file(path)
    remedy = "Copy it again, or train a new one."
    with file.open("rb") as stream:
        try:
            with (
                np.lib.npyio.NpzFile(stream, allow_pickle=False) as contents,
                np.errstate(all="ignore"),
            ):
                members = contents.zip.infolist() if contents.zip else []
                size = sum(member.file_size for member in members)
                limits.check(size, limits.MODEL_BYTES, f"The model {file}, unpacked bytes", remedy)
                return _unpacked(contents)
        except HsiRvmError:
            raise
        except UnknownStageError as error:
            raise HsiRvmError(
                f"The model {file} is from a newer release: it has {error!s:.100}, which hsi-rvm "
                f"{__version__} does not know. Upgrade hsi-rvm."
            ) from error
        except _DAMAGE as error:
            raise HsiRvmError(
                f"{file} is damaged, or is not a model ({error!s:.100}). {remedy}"
            ) from error


@checks_keywords
def load_model(path: FilePath) -> Model:
    """Read a model that this release or an earlier one saved. Loading never runs code.

    Parameters
    ----------
    path : path
        The model's file, or the folder that `train` wrote.

    Returns
    -------
    Model
    """
    return read_model(path).model


def as_model(model: Model | FilePath) -> tuple[Model, list[Path]]:
    """The model, and the file that it came from if there is one."""
    if isinstance(model, Model):
        return model, []
    if not is_path(model):
        raise HsiRvmError(
            f"The model is {model!r:.80}. Give a Model, such as run.model, or a path."
        )
    return load_model(model), [model_file(model)]
