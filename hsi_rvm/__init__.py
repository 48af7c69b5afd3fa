"""Hyperspectral classification by wavelet KPCA and relevance vector machines.

`train` makes a `Model` from a cube and its labels, and `classify` or `predict` maps a cube with it.
For many fits on one cube, open it once as a `Dataset`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hsi_rvm.version import __version__ as __version__

if TYPE_CHECKING:
    from hsi_rvm.dataset.dataset import Dataset as Dataset
    from hsi_rvm.errors import HsiRvmError as HsiRvmError
    from hsi_rvm.io.cubes.cube import Cube as Cube
    from hsi_rvm.io.opening import open_cube as open_cube
    from hsi_rvm.io.tables.table import SpectraTable as SpectraTable
    from hsi_rvm.learn.kernels import wavelet_dot_kernel as wavelet_dot_kernel
    from hsi_rvm.learn.kernels import wavelet_kernel as wavelet_kernel
    from hsi_rvm.learn.kpca import KPCA as KPCA
    from hsi_rvm.learn.rvc import RVC as RVC
    from hsi_rvm.learn.rvr import RVR as RVR
    from hsi_rvm.model.matched import MatchedModel as MatchedModel
    from hsi_rvm.model.model import Model as Model
    from hsi_rvm.model.store import load_model as load_model
    from hsi_rvm.model.store import save_model as save_model
    from hsi_rvm.progress import Cancelled as Cancelled
    from hsi_rvm.workflows.classify.api import classify as classify
    from hsi_rvm.workflows.classify.api import predict as predict
    from hsi_rvm.workflows.classify.results import Classified as Classified
    from hsi_rvm.workflows.classify.results import Predicted as Predicted
    from hsi_rvm.workflows.evaluate import evaluate as evaluate
    from hsi_rvm.workflows.info import info as info
    from hsi_rvm.workflows.sample import sample as sample
    from hsi_rvm.workflows.suggest import suggest as suggest
    from hsi_rvm.workflows.train.api import train as train
    from hsi_rvm.workflows.train.results import Run as Run

# Imported on first use, so that `--help` does not wait for numba or scikit-learn.
_HOMES = {
    "Cancelled": "progress",
    "Classified": "workflows.classify.results",
    "Cube": "io.cubes.cube",
    "Dataset": "dataset.dataset",
    "HsiRvmError": "errors",
    "KPCA": "learn.kpca",
    "MatchedModel": "model.matched",
    "Model": "model.model",
    "Predicted": "workflows.classify.results",
    "RVC": "learn.rvc",
    "RVR": "learn.rvr",
    "Run": "workflows.train.results",
    "SpectraTable": "io.tables.table",
    "classify": "workflows.classify.api",
    "evaluate": "workflows.evaluate",
    "info": "workflows.info",
    "load_model": "model.store",
    "open_cube": "io.opening",
    "predict": "workflows.classify.api",
    "sample": "workflows.sample",
    "save_model": "model.store",
    "suggest": "workflows.suggest",
    "train": "workflows.train.api",
    "wavelet_dot_kernel": "learn.kernels",
    "wavelet_kernel": "learn.kernels",
}
__all__ = list(_HOMES)

if not TYPE_CHECKING:  # or a type checker would pass any mistyped name

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *_HOMES]
