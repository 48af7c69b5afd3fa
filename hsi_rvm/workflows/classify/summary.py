"""How the mapping of a cube went, for the user."""

from dataclasses import dataclass

from hsi_rvm.features.familiarity import Likeness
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
        None for values, or if no pixel has data.
    unfamiliar_share : float
        Of a sample of the pixels.
    cloud_pixels : int
        Those that the vendor's flags masked.
    """

    verdict: str
    corrected: str
    fallback: bool
    pixels: int
    mean_confidence: float | None
    unfamiliar_share: float
    cloud_pixels: int

    @classmethod
    def of(cls, finding: Finding, totals: Totals, cloud_pixels: int = 0) -> "Summary":
        return cls(
            verdict=finding.judgement.likeness.value,
            corrected=finding.corrected,
            fallback=finding.fallback,
            pixels=totals.pixels,
            mean_confidence=totals.mean_confidence,
            unfamiliar_share=finding.judgement.unfamiliar_share,
            cloud_pixels=cloud_pixels,
        )

    def __str__(self) -> str:
        if not self.pixels:
            return "no pixel has data, and the map is empty"
        parts = []
        if not Likeness(self.verdict).is_good:
            parts.append(self.verdict)
        if self.fallback:
            parts.append("mapped by the fallback")
        parts.append(f"corrected {self.corrected}")
        if self.mean_confidence:
            parts.append(f"mean confidence {self.mean_confidence:.2f}")
        parts.append(f"{self.unfamiliar_share:.0%} unfamiliar")
        if self.cloud_pixels:
            parts.append(f"{self.cloud_pixels:,} pixels masked as cloud")
        return "; ".join(parts)

    def __repr__(self) -> str:
        return f"<Summary: {self}>"
