"""Hyperspectral classification by wavelet KPCA and relevance vector machines."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hsi_rvm.errors import HsiRvmError as HsiRvmError
    from hsi_rvm.io.cubes.formats import open_cube as open_cube
    from hsi_rvm.learn.kernels import wavelet_dot_kernel as wavelet_dot_kernel
    from hsi_rvm.learn.kernels import wavelet_kernel as wavelet_kernel
    from hsi_rvm.learn.kpca import KPCA as KPCA
    from hsi_rvm.learn.rvc import RVC as RVC
    from hsi_rvm.learn.rvr import RVR as RVR
    from hsi_rvm.model.store import load_model as load_model
    from hsi_rvm.model.store import save_model as save_model
    from hsi_rvm.workflows.classify.run import classify as classify
    from hsi_rvm.workflows.classify.run import predict as predict
    from hsi_rvm.workflows.evaluate import evaluate as evaluate
    from hsi_rvm.workflows.info import info as info
    from hsi_rvm.workflows.sample import sample as sample
    from hsi_rvm.workflows.suggest import suggest as suggest
    from hsi_rvm.workflows.train.run import train as train

__version__ = "0.2.0"

# Imported on first use, so that `--help` does not wait for numba or scikit-learn.
_HOMES = {
    "HsiRvmError": "errors",
    "KPCA": "learn.kpca",
    "RVC": "learn.rvc",
    "RVR": "learn.rvr",
    "classify": "workflows.classify.run",
    "evaluate": "workflows.evaluate",
    "info": "workflows.info",
    "load_model": "model.store",
    "open_cube": "io.cubes.formats",
    "predict": "workflows.classify.run",
    "sample": "workflows.sample",
    "save_model": "model.store",
    "suggest": "workflows.suggest",
    "train": "workflows.train.run",
    "wavelet_dot_kernel": "learn.kernels",
    "wavelet_kernel": "learn.kernels",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *_HOMES]
