"""The settings of a training run: one schema for the config file, the flags and the Python API."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    model_validator,
)

from hsi_rvm import limits
from hsi_rvm.io.sources import listed
from hsi_rvm.io.text import one_line
from hsi_rvm.keywords import nearest_name
from hsi_rvm.legend import Legend, from_hex

PRESETS: dict[str, dict[str, dict[str, Any]]] = {
    "auto": {},
    "spectral": {"context": {"mix": "none"}},
    "paper": {
        "whitening": {"method": "none"},
        "context": {"mix": "none"},
        "reducer": {"components": 50, "landmarks": 160, "scale": 2.5},
        "teacher": {"enabled": False},
        "rvm": {"gamma": 1.0},
        "calibration": {"enabled": False},
    },
}


def _relative_to_config(path: Path, info: ValidationInfo) -> Path:
    return Path(info.context or "", path.expanduser()).absolute()


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _band_ranges(value: Any) -> Any:
    """[1, "104-108"] and "1, 104-108" both become [(1, 1), (104, 108)]."""
    ranges = []
    for item in listed(value):
        if isinstance(item, list | tuple):
            ranges.append(list(item))
        else:
            ranges += [re.split("[-:\u2013]", part) for part in str(item).split(",")]
    return [[ends[0], ends[0]] if len(ends) == 1 else ends for ends in ranges]


def _ascending(ends: tuple[float, float]) -> tuple[float, float]:
    if ends[0] > ends[1]:
        raise ValueError("a range goes from low to high")
    return ends


AnyCase = BeforeValidator(_lower)
File = Annotated[Path, AfterValidator(_relative_to_config)]
Files = Annotated[list[File], BeforeValidator(listed)]
Count = Annotated[int, Field(ge=1)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Weight = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Auto = Annotated[Literal["auto"], AnyCase]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in given:
            if key not in known:
                raise ValueError(f"unknown key '{key}'. {_hint(str(key), known)}")
        return given


def _hint(key: str, known: list[str]) -> str:
    nearest = nearest_name(key, known)
    if nearest:
        return f"Did you mean '{nearest}'?"
    if key in Config.model_fields:
        return "It belongs at the top, before any [section]."
    return f"The keys here are: {', '.join(known)}."


class SceneSettings(Section):
    cube: File | None = None
    labels: Files = []
    test_labels: Files = []
    label_field: str | None = None
    group_field: str | None = None
    layer: Files = []
    mask: File | None = None
    nodata: float | None = None
    wavelengths: File | None = None
    white: File | None = None
    dark: File | None = None
    ground: Annotated[str, BeforeValidator(str), Field(min_length=1)] | None = None


class SplitSettings(Section):
    """Give at most one of `fraction`, `per_class` and `block_size`. The default is by regions."""

    fraction: Annotated[float, Field(gt=0, lt=1)] | None = None
    per_class: Count | None = None
    block_size: Count | None = None
    folds: Annotated[int, Field(ge=2, le=20)] = 3
    buffer: Annotated[int, Field(ge=0, le=1000)] = 1

    @property
    def given(self) -> list[str]:
        return [key for key in ("fraction", "per_class", "block_size") if getattr(self, key)]

    @property
    def is_random(self) -> bool:
        return bool(self.fraction or self.per_class)


class ClassStyle(Section):
    name: str | None = None
    colour: Annotated[str, Field(pattern="^#?[0-9a-fA-F]{6}$")] | None = None


class WhiteningSettings(Section):
    method: Annotated[Literal["auto", "neighbours", "bands", "none"], AnyCase] = "auto"
    components: Count = 32


class ContextSettings(Section):
    mix: Annotated[Literal["auto", "none"], AnyCase] | tuple[Weight, Weight, Weight, Weight] = (
        "auto"
    )
    vote: Auto | bool = "auto"


class ReducerSettings(Section):
    method: Annotated[Literal["wavelet", "rbf", "pca", "none"], AnyCase] = "wavelet"
    components: Count = 48
    landmarks: Annotated[int, Field(ge=2, le=5000)] = 128
    scale: Positive = 4.0


class TeacherSettings(Section):
    enabled: bool = True
    gamma: Auto | Positive = "auto"
    ridge: Auto | Annotated[float, Field(ge=1e-6, allow_inf_nan=False)] = "auto"


class RvmSettings(Section):
    kernel: Annotated[Literal["rbf", "wavelet", "linear", "poly"], AnyCase] = "rbf"
    gamma: Auto | Positive = "auto"
    degree: Annotated[int, Field(ge=1, le=10)] = 3
    solver: Annotated[Literal["sequential", "mackay"], AnyCase] = "sequential"
    multi_class: Annotated[Literal["ovr", "ovo"], AnyCase] = "ovr"
    max_basis: Auto | Count = "auto"
    max_iter: Count = 1000
    hyperprior: tuple[Weight, Weight] = (0.0, 0.0)


class CalibrationSettings(Section):
    enabled: bool = True


class Config(SceneSettings):
    preset: Annotated[Literal["auto", "spectral", "paper"], AnyCase] = "auto"
    target: Annotated[
        list[Annotated[str, Field(min_length=1), AfterValidator(one_line)]], BeforeValidator(listed)
    ] = []
    fractions: bool = False
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 0
    output: File | None = None
    cross_validate: Annotated[bool, Field(alias="validate")] = True
    compare: bool = False
    drop_bands: Annotated[
        list[Annotated[tuple[Count, Count], AfterValidator(_ascending)]],
        BeforeValidator(_band_ranges),
    ] = []
    drop_wavelengths: list[Annotated[tuple[Weight, Weight], AfterValidator(_ascending)]] = []
    min_cover: Annotated[float, Field(ge=0, le=1)] = 0.5
    align: bool = True
    keep_clouds: bool = False
    missing: list[str] = []  # inputs of a run that were given as arrays, which a file cannot hold
    scenes: list[SceneSettings] = []
    rename: dict[Annotated[str, BeforeValidator(str)], str] = {}
    classes: dict[Annotated[int, Field(ge=0, le=limits.CLASS_ID)], ClassStyle] = {}
    split: SplitSettings = SplitSettings()
    whitening: WhiteningSettings = WhiteningSettings()
    context: ContextSettings = ContextSettings()
    reducer: ReducerSettings = ReducerSettings()
    teacher: TeacherSettings = TeacherSettings()
    rvm: RvmSettings = RvmSettings()
    calibration: CalibrationSettings = CalibrationSettings()

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len(self.split.given) > 1:
            raise ValueError(f"[split] has {' and '.join(self.split.given)}. Keep one.")
        if not any(self.context.mix):
            raise ValueError("context.mix needs a weight above 0.")
        if len({name.lower() for name in self.target}) < len(self.target):
            raise ValueError("target names a field twice.")
        return self

    @property
    def legend(self) -> Legend:
        styles = self.classes.items()
        names = {id_: one_line(style.name) for id_, style in styles if style.name}
        colours = {id_: from_hex(style.colour) for id_, style in styles if style.colour}
        return Legend(names, colours)

    @property
    def named_ids(self) -> frozenset[int]:
        renamed = [int(key) for key in self.rename if key.isdecimal()]
        return frozenset([*self.classes, *renamed])

    def as_table(self) -> dict[str, Any]:
        """Every setting, in a form that TOML and JSON can hold."""
        return self.model_dump(mode="json", by_alias=True, exclude_none=True)
