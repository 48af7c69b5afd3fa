"""What a map was made from and how, as tags in its file."""

import hashlib
from pathlib import Path
from typing import NamedTuple

from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.sources import file_states
from hsi_rvm.model.canvas import Cutoffs
from hsi_rvm.model.matched import Finding
from hsi_rvm.model.model import FOOTPRINT, Model
from hsi_rvm.model.predictor import Predictor
from hsi_rvm.model.store import fingerprint


class MapSettings(NamedTuple):
    """Those that shape a map, beside how its cube was opened."""

    min_confidence: float = 0.0
    min_area: int = 0
    gain: float | None = None
    align: bool = True
    max_novelty: float | None = None

    def cutoffs(self, predictor: Predictor) -> Cutoffs:
        return predictor.cutoffs(self.max_novelty, self.min_confidence)


def origin_tags(model: Model, cube: Cube, settings: MapSettings) -> dict[str, str]:
    """Equal only for the same model, the same unchanged files and the same settings.

    Folders enter only a digest, so that a map that is handed on does not show them.
    """
    chosen = [*settings, cube.user_nodata]
    inputs = file_states(cube.files), cube.shape, cube.part, cube.clouds is None, chosen
    return {
        "model": fingerprint(model),
        "cube": Path(cube.name).name,
        "inputs": hashlib.sha256(repr(inputs).encode()).hexdigest()[:16],
        "labels": str(model.origin.get("label_digests", "none")),
        "footprint": str(model.origin.get(FOOTPRINT, "none")),
        "signature": cube.signature,
    }


def correction_tags(finding: Finding) -> dict[str, str]:
    tags = {"verdict": finding.judgement.likeness.value, "corrected": finding.corrected}
    correction = finding.judgement.correction
    if correction is None:
        return tags
    by_band = {"gain": correction.gain, "offset": correction.offset, "drift": correction.drift}
    for name, values in by_band.items():
        if values is not None:
            tags[f"correction_{name}"] = " ".join(f"{value:.5g}" for value in values)
    return tags
