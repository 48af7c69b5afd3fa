"""The settings in plain words, and the advice that all tasks share."""

from hsi_rvm.assess.results import Results, Training

LISTED_NAMES = 6
_MOSTLY = 0.9  # of the map, that should be like the labels


def _weight(value: float) -> str:
    if value < 0.12:
        return "hardly at all"
    return "a little" if value < 0.5 else "a lot"


def _context_in_words(training: Training) -> str:
    if not training.halo:
        return "Each pixel is judged alone, whatever lies beside it."
    words = f"Pixels within {training.halo} of each other share evidence."
    blend = training.origin["chosen"].get("blend")
    if blend is None:
        return words
    # Each row of the blend starts with the weight of the pixel's own spectrum.
    near = 1 - blend[0][0]
    far = 1 - blend[-1][0]
    return (
        f"{words} Neighbours have {near:.0%} of the say on ground like the labels, "
        f"and {far:.0%} elsewhere."
    )


def settings_in_words(training: Training) -> list[str]:
    chosen = training.origin["chosen"]
    lines = [
        f"It learned from {sum(training.pixels.values()):,} labelled pixels, and keeps "
        f"{training.relevance_vectors:,} typical ones to compare new pixels with."
    ]
    if "brightness_weight" in chosen:
        weight = _weight(chosen["brightness_weight"])
        lines.append(f"Beside the shape of a spectrum, brightness counts {weight}.")
    for name, value in zip(training.layers, chosen.get("layer_weights", ()), strict=False):
        lines.append(f"The layer {name} counts {_weight(value)}.")
    lines.append(_context_in_words(training))
    lines.append(f"The stages: {'; '.join(training.stages)}.")
    return lines


def about_novel_ground(results: Results, finder: str = "") -> list[str]:
    """`finder` says how to find the pixels to label."""
    share = results.applicable_share
    if share is None or share >= _MOSTLY:
        return []
    advice = (
        f"{1 - share:.0%} of the map is unlike the labels: the purple ground. Label some of it."
    )
    return [f"{advice} {finder}".strip()]
