"""The base of every fitted part of a model, which saves and loads itself.

A stage is a dataclass of numbers, text, arrays and other stages. A field that is added later has a
default under which older files behave as they did, so it needs no new format version.
"""

import math
from dataclasses import dataclass, fields
from types import NoneType, UnionType
from typing import Annotated, Any, Self, Union, get_args, get_origin, get_type_hints

import numpy as np

from hsi_rvm.arrays import Array

Record = dict[str, Any]  # JSON values and arrays


class UnknownStageError(Exception):
    """A record holds a stage or a field that this release does not have."""


@dataclass(frozen=True, eq=False)
class Stage:
    @classmethod
    def name_in_file(cls) -> str:
        """A stage that is renamed keeps its old name here, so that saved models still open."""
        return cls.__name__

    def check(self) -> None:
        """Raise ValueError unless the fields fit together. Compiled code trusts their shapes."""

    def __getstate__(self) -> Record:
        """What a cluster's workers are sent. They work out anything cached for themselves."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def to_record(self) -> Record:
        values = {field.name: _saved(getattr(self, field.name)) for field in fields(self)}
        return {"stage": self.name_in_file(), **values}

    @classmethod
    def from_record(cls, record: Record) -> Self:
        kinds = get_type_hints(cls, include_extras=True)
        given = {name: value for name, value in record.items() if name != "stage"}
        unknown = set(given) - {field.name for field in fields(cls)}
        if unknown:
            raise UnknownStageError(f"{cls.name_in_file()}.{min(unknown)}")
        stage = cls(**{name: _loaded(value, kinds[name]) for name, value in given.items()})
        stage.check()
        return stage


def expect(holds: object, what: str) -> None:
    if not holds:
        raise ValueError(f"bad {what}")


def expect_shape(array: Array | None, shape: tuple[int | None, ...], what: str) -> None:
    """None in `shape` stands for any length. An absent array passes."""
    if array is None:
        return
    expect(array.ndim == len(shape), what)
    for wanted, length in zip(shape, array.shape, strict=True):
        expect(wanted is None or wanted == length, what)


def _saved(value: Any) -> Any:
    if isinstance(value, Stage):
        return value.to_record()
    if isinstance(value, tuple):
        return [_saved(each) for each in value]
    return value.item() if isinstance(value, np.generic) else value


def _chosen_kind(value: Any, kinds: tuple[Any, ...]) -> Any:
    """Of a union's kinds, the stage that the value names, or else the first."""
    name = value.get("stage") if isinstance(value, dict) else None
    for kind in kinds:
        if hasattr(kind, "name_in_file") and kind.name_in_file() == name:
            return kind
    return kinds[0]


def _loaded(value: Any, kind: Any) -> Any:
    """A record's value as the type `kind` of its field."""
    origin = get_origin(kind)
    arguments = get_args(kind)
    if origin in (Union, UnionType):
        if value is None and NoneType in arguments:
            return None
        return _loaded(value, _chosen_kind(value, arguments))
    if origin is Annotated:
        _, dtype = arguments
        array = np.array(value.astype(dtype, casting="same_kind"), order="C")
        expect(np.isfinite(array).all(), "array")
        return array
    if origin is tuple:
        return tuple(_loaded(each, arguments[0]) for each in value)
    if origin is dict:
        return dict(value)
    if issubclass(kind, Stage):
        if value["stage"] != kind.name_in_file():
            raise UnknownStageError(str(value["stage"]))
        return kind.from_record(value)
    if kind is float:
        expect(math.isfinite(value), "number")
        return float(value)
    expect(type(value) is kind, f"value, {value!r:.20}")
    return value
