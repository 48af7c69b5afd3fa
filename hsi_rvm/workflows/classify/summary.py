"""How the mapping of a cube went, for the user."""

from dataclasses import dataclass

from hsi_rvm.features.familiarity import Likeness
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.model.canvas import Totals
from hsi_rvm.model.matched import Finding


@dataclass(frozen=True)
class Summary:
    """How like the training scene a cube was, and what was done about it.

    Attributes
    ----------
    verdict : str
        "familiar", "aligned" or "unfamiliar". With `force`, also "reversed" or "unrecognised".
    corrected : str
        The correction of its radiometry, in words.
    fallback : bool
        Whether the plain model, which other sensors disturb least, made the map.
    pixels : int
        Those with data.
    mean_confidence : float or None
        Before any patches are merged. None for values, or if no pixel has data.
    applicable_share : float or None
        Of those pixels, the share whose novelty is at most 1. The rest are unlike the labels.
    too_novel_pixels : int
        Those with data that are past `max_novelty`, and so got no class or value.
    layer_gaps : dict
        By a layer's name, the pixels that were lost because it has no data where the cube has.
    cloud_pixels : int
        Those that the vendor's flags masked.
    """

    verdict: str
    corrected: str
    fallback: bool
    pixels: int
    mean_confidence: float | None
    applicable_share: float | None
    too_novel_pixels: int
    layer_gaps: dict[str, int]
    cloud_pixels: int

    @classmethod
    def of(cls, finding: Finding, totals: Totals, cube: Cube | None = None) -> "Summary":
        """A table has no `cube`."""
        layers = cube.layers if cube else ()
        return cls(
            verdict=finding.judgement.likeness.value,
            corrected=finding.corrected,
            fallback=finding.fallback,
            pixels=totals.pixels,
            mean_confidence=totals.mean_confidence,
            applicable_share=totals.applicable_share,
            too_novel_pixels=totals.too_novel,
            layer_gaps={layers[number].name: count for number, count in totals.gaps.items()},
            cloud_pixels=cube.cloud_pixels() if cube else 0,
        )

    def __str__(self) -> str:
        if self.applicable_share is None:
            return "no pixel has data, and the map is empty"
        parts = []
        if not Likeness(self.verdict).is_good:
            parts.append(self.verdict)
        if self.fallback:
            parts.append("mapped by the plain model")
        parts.append(f"corrected {self.corrected}")
        if self.mean_confidence:
            parts.append(f"mean confidence {self.mean_confidence:.2f}")
        parts.append(f"{1 - self.applicable_share:.0%} unlike the labels")
        if self.too_novel_pixels:
            parts.append(f"{self.too_novel_pixels:,} too novel to map")
        if self.cloud_pixels:
            parts.append(f"{self.cloud_pixels:,} pixels masked as cloud")
        return "; ".join(parts)

    def __repr__(self) -> str:
        return f"<Summary: {self}>"
