"""The model file: named arrays and JSON in a zip. Loading one never runs code."""

import json
import os
import zipfile
import zlib
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from hsi_rvm import __version__, limits
from hsi_rvm.arrays import Array
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.features.context import SCALES, Context
from hsi_rvm.io.matching import Sensor
from hsi_rvm.io.outputs import check_outputs, staged
from hsi_rvm.io.text import one_line
from hsi_rvm.learn.kernels import NAMES, Expansion, Kernel
from hsi_rvm.learn.multiclass import SCHEMES, contests
from hsi_rvm.legend import Legend, from_hex
from hsi_rvm.model.calibration import Calibration
from hsi_rvm.model.extractor import Extractor
from hsi_rvm.model.model import Model

# Constants in features/context.py and model/calibration.py are part of what a version means.
FORMAT_VERSION = 1
FILE_NAME = "model.npz"
_DAMAGE = (
    zipfile.BadZipFile, zlib.error, EOFError, KeyError, IndexError, TypeError, ValueError,
    AttributeError, MemoryError, OverflowError, RuntimeError, SyntaxError,
)  # fmt: skip


def _contents(model: Model) -> dict[str, Array]:
    extractor, calibration = model.extractor, model.calibration
    expansions = {"reducer": model.reducer, "classifier": model.classifier}
    meta = {
        "format_version": FORMAT_VERSION,
        "written_by": f"hsi-rvm {__version__}",
        "band_count": model.sensor.count,
        "mix": extractor.context and extractor.context.mix,
        "kernels": {name: stage and asdict(stage.kernel) for name, stage in expansions.items()},
        "scheme": model.scheme,
        "vote": model.vote,
        "calibration": calibration and {"radius": calibration.radius},
        "classes": model.legend.as_list(),
        "origin": model.origin,
    }
    stages = expansions | {"sensor": model.sensor, "extractor": extractor}
    stages |= {"context": extractor.context, "calibration": calibration}
    arrays = {
        f"{name}.{key}": value
        for name, stage in stages.items()
        for key, value in (vars(stage) if stage else {}).items()
        if isinstance(value, np.ndarray)
    }
    return {"meta": np.frombuffer(json.dumps(meta).encode(), np.uint8), **arrays}


def write_model(model: Model, path: Path) -> None:
    with path.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, **_contents(model))


def save_model(model: Model, path: str | os.PathLike[str], overwrite: bool = False) -> None:
    """Write a model to a file such as "model.npz"."""
    check_outputs([Path(path)], (), overwrite)
    with staged([Path(path)]) as (draft,):
        write_model(model, draft)


def _expect(holds: object, what: str) -> None:
    if not holds:
        raise ValueError(f"bad {what}")


def _positive(value: Any, what: str) -> float:
    _expect(0 < value < np.inf, what)
    return float(value)


class _Arrays:
    """The file's arrays. Compiled code trusts their shapes, so each is checked as it is taken."""

    def __init__(self, file: Any) -> None:
        self._file = file

    def take(self, key: str, shape: tuple[int | None, ...], dtype: Any = np.float32) -> Array:
        array = np.array(self._file[key].astype(dtype, casting="same_kind"), order="C")
        fits = array.ndim == len(shape) and all(
            n in (None, m) for n, m in zip(shape, array.shape, strict=True)
        )
        _expect(fits and max(array.shape) <= 100_000 and np.isfinite(array).all(), key)
        return array

    def optional(self, key: str, shape: tuple[int | None, ...]) -> Array | None:
        return self.take(key, shape, float) if key in self._file else None


def _sensor(arrays: _Arrays, count: int) -> Sensor:
    used = arrays.take("sensor.used", (None,), int)
    _expect(used.min() >= 0 and used.max() < count <= limits.BANDS, "band list")
    spectrum = [arrays.optional(f"sensor.{key}", used.shape) for key in ("wavelengths", "fwhm")]
    gains, offsets = (
        arrays.take(f"sensor.{key}", used.shape, float) for key in ("gains", "offsets")
    )
    brightness = arrays.take("sensor.brightness", (3,), float)
    return Sensor(int(count), used, spectrum[0], spectrum[1], gains, offsets, brightness)


def _extractor(arrays: _Arrays, bands: int, mix: Any) -> Extractor:
    mean, deviation = (
        arrays.take(f"extractor.{key}", (bands,), float) for key in ("mean", "deviation")
    )
    whitening = arrays.optional("extractor.whitening", (None, bands))
    context = (
        None
        if mix is None
        else Context(arrays.take("context.guide", (None,)), tuple(map(float, mix)))
    )
    extractor = Extractor(mean, deviation, whitening, context)
    _expect(deviation.min() > 0 and 0 < extractor.channels <= bands, "whitening")
    if context:
        _expect(len(mix) == len(SCALES) and any(mix) and np.isfinite(mix).all(), "context")
        _expect(len(context.guide) <= extractor.channels, "context")
    return extractor


def _expansion(
    arrays: _Arrays, name: str, kernel: Any, inputs: int, outputs: int | None
) -> Expansion:
    _expect(kernel["name"] in NAMES and 0 < kernel["degree"] <= 10, "kernel")
    gamma, scale = (_positive(kernel[key], "kernel") for key in ("gamma", "scale"))
    vectors = arrays.take(f"{name}.vectors", (None, inputs))
    weights = arrays.take(f"{name}.weights", (outputs, len(vectors)))
    bias = arrays.take(f"{name}.bias", (len(weights),))
    settled = Kernel(kernel["name"], gamma, scale, int(kernel["degree"]), float(kernel["coef0"]))
    return Expansion(settled, vectors, weights, bias)


def _model(meta: dict[str, Any], arrays: _Arrays) -> Model:
    legend = Legend(
        {int(each["id"]): one_line(each["name"]) for each in meta["classes"]},
        {int(each["id"]): from_hex(each["colour"]) for each in meta["classes"]},
    )
    ids, scheme, kernels = legend.ids, meta["scheme"], meta["kernels"]
    _expect(
        2 <= len(ids) <= limits.CLASSES and 0 <= min(ids) < max(ids) <= limits.CLASS_ID, "classes"
    )
    sensor = _sensor(arrays, meta["band_count"])
    extractor = _extractor(arrays, len(sensor.used), meta["mix"])
    _expect(scheme in SCHEMES and (extractor.context or not meta["vote"]), "stages")
    reducer = kernels["reducer"] and _expansion(
        arrays, "reducer", kernels["reducer"], extractor.size, None
    )
    inputs, heads = (
        len(reducer.bias) if reducer else extractor.size,
        len(contests(len(ids), scheme)),
    )
    classifier = _expansion(arrays, "classifier", kernels["classifier"], inputs, heads)
    calibration = None
    if given := meta["calibration"]:
        prototypes = arrays.take("calibration.prototypes", (None, extractor.size))
        knots = arrays.take("calibration.knots", (None,), float)
        powers = arrays.take("calibration.powers", knots.shape, float)
        _expect(len(prototypes) and powers.min() > 0, "calibration")
        calibration = Calibration(knots, powers, prototypes, _positive(given["radius"], "radius"))
    vote, origin = bool(meta["vote"]), dict(meta["origin"])
    return Model(sensor, extractor, reducer, classifier, scheme, vote, calibration, legend, origin)


def model_file(path: str | os.PathLike[str]) -> Path:
    file = Path(path, FILE_NAME) if Path(path).is_dir() else Path(path)
    if not file.is_file():
        raise HsiRvmError(
            f"The model {file} does not exist. Train first, or name one with --model."
        )
    return file


def load_model(path: str | os.PathLike[str]) -> Model:
    """Read a model from its file, or from the folder that `train` wrote."""
    file = model_file(path)
    remedy = "Copy it again, or train a new one."
    try:
        with (
            file.open("rb") as stream,
            np.lib.npyio.NpzFile(stream, allow_pickle=False) as contents,
        ):
            members = contents.zip.infolist() if contents.zip else []
            size = sum(member.file_size for member in members)
            limits.check(size, limits.MODEL_BYTES, f"The model {file}, unpacked bytes", remedy)
            meta = json.loads(contents["meta"].tobytes())
            if meta["format_version"] != FORMAT_VERSION:
                raise HsiRvmError(
                    f"The model {file} has format version {meta['format_version']}, and this "
                    f"hsi-rvm reads version {FORMAT_VERSION}. Upgrade hsi-rvm."
                )
            return _model(meta, _Arrays(contents))
    except HsiRvmError:
        raise
    except (*_DAMAGE, OSError) as error:
        cause = str(error)[:100]
        raise HsiRvmError(f"{file} is damaged, or is not a model ({cause}). {remedy}") from error


def as_model(model: Model | str | os.PathLike[str]) -> tuple[Model, list[Path]]:
    """The model, and the file that it came from if there is one."""
    return (model, []) if isinstance(model, Model) else (load_model(model), [model_file(model)])
