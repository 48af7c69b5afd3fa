"""What a map was made from and how: as tags in its file, and as a summary for the user."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from hsi_rvm.features.familiarity import Verdict
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.model.model import Model
from hsi_rvm.model.store import fingerprint
from hsi_rvm.workflows.classify.matching import Matched, describe_correction

_USUAL_SETTINGS = {
    "min_confidence": 0.0,
    "min_area": 0,
    "nodata": None,
    "gain": None,
    "align": True,
}


@dataclass(frozen=True)
class Summary:
    verdict: str  # "familiar", "aligned" or "unfamiliar"; if forced, "reversed" or "unrecognised"
    corrected: str  # in words
    fallback: bool  # the plainer model made the map
    pixels: int  # with data
    mean_confidence: float | None  # None for values, or if no pixel has data
    unfamiliar_share: float  # of a sample of the pixels
    cloud_pixels: int  # that the vendor's flags masked

    @classmethod
    def of(cls, matched: Matched, pixels: int = 0, summed_confidence: float = 0) -> "Summary":
        judgement, model = matched.judgement, matched.model
        level = model.familiarity.scene.level.mean() if model.familiarity else 1.0
        return cls(
            judgement.verdict.value,
            describe_correction(judgement.correction, float(level)),
            model.head is model.fallback,
            pixels,
            summed_confidence / pixels if summed_confidence else None,
            judgement.unfamiliar_share,
            matched.cloud_pixels,
        )

    def __str__(self) -> str:
        if not self.pixels:
            return "no pixel has data, and the map is empty"
        parts = [
            "" if self.verdict in (Verdict.FAMILIAR, Verdict.ALIGNED) else self.verdict,
            "mapped by the fallback" if self.fallback else "",
            f"corrected {self.corrected}",
            f"mean confidence {self.mean_confidence:.2f}" if self.mean_confidence else "",
            f"{self.unfamiliar_share:.0%} unfamiliar",
            f"{self.cloud_pixels:,} pixels masked as cloud" if self.cloud_pixels else "",
        ]
        return "; ".join(filter(None, parts))


def origin_tags(model: Model, cube: Cube, settings: Mapping[str, object]) -> dict[str, str]:
    """Equal only for the same model, the same unchanged files and the same settings.

    Folders enter only a digest, so that a map that is handed on does not show them.
    """
    states = [
        (str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns)
        for file in cube.files
        if file.is_file()
    ]
    chosen = [settings.get(key, usual) for key, usual in _USUAL_SETTINGS.items()]
    digest = hashlib.sha256(
        repr((sorted(set(states)), cube.shape, cube.part, cube.clouds is None, chosen)).encode()
    )
    return {
        "model": fingerprint(model),
        "cube": Path(cube.name).name,
        "inputs": digest.hexdigest()[:16],
        "labels": str(model.origin.get("label_digests", "none")),
    }


def correction_tags(matched: Matched) -> dict[str, str]:
    summary, correction = Summary.of(matched), matched.judgement.correction
    tags = {"verdict": summary.verdict, "corrected": summary.corrected}
    for name in ("gain", "offset", "drift") if correction else ():
        if (values := getattr(correction, name)) is not None:
            tags[f"correction_{name}"] = " ".join(f"{value:.5g}" for value in values)
    return tags
