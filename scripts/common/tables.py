"""Figures as Markdown."""

import numpy as np


def spread(values, digits=2):
    """The mean, and the standard deviation if there are several values."""
    mean = f"{np.mean(values):.{digits}f}"
    return f"{mean} ± {np.std(values, ddof=1):.{digits}f}" if len(values) > 1 else mean


def markdown(headings, rows):
    lines = [headings, ["---"] * len(headings), *rows]
    cells = (
        [str(cell).replace("|", "\\|").replace("<", "&lt;") for cell in line] for line in lines
    )
    return "".join(f"| {' | '.join(line)} |\n" for line in cells)
