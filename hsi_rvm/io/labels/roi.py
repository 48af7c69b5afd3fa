"""ENVI's text export of regions of interest."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.labels.labels import LabelFile, LabelRequest, StatedClass
from hsi_rvm.io.sources import Source, locate
from hsi_rvm.io.text import read_text
from hsi_rvm.legend import Colour
from hsi_rvm.samples import Samples

_MOST_BYTES = 2**30  # an export may hold every point's spectrum
_SEPARATORS = re.compile(r"[\s,;]+")
_ENTRY = re.compile(
    r"[;\s]*(roi name|roi rgb value|roi npts|file dimension)\s*:(.*)", re.IGNORECASE
)


@dataclass
class _Region:
    name: str
    colour: Colour | None = None
    size: int | None = None


@dataclass
class RoiFile:
    regions: list[_Region] = field(default_factory=list)
    points: list[tuple[int, int]] = field(default_factory=list)  # row and column, from 0
    shape: tuple[int, ...] = ()


def _note(roi: RoiFile, key: str, value: str) -> None:
    numbers = [int(digits) for digits in re.findall(r"[0-9]{1,12}", value)]
    if key == "roi name":
        roi.regions.append(_Region(value.strip()))
    elif key == "file dimension":
        columns_and_rows = numbers[:2]
        roi.shape = tuple(reversed(columns_and_rows))
    elif key == "roi npts" and roi.regions and numbers:
        roi.regions[-1].size = numbers[0]
    elif key == "roi rgb value" and roi.regions and len(numbers) == 3:
        red, green, blue = numbers
        roi.regions[-1].colour = red % 256, green % 256, blue % 256


def _point(cells: list[str], columns: tuple[int, int], where: str) -> tuple[int, int]:
    """The row and column, from 0, that these columns of a line give."""
    position = [cells[column] for column in columns if column < len(cells)]
    if len(position) < 2 or not all(re.fullmatch(r"-?[0-9]{1,9}", cell) for cell in position):
        raise HsiRvmError(f"{where}: X and Y must be whole pixel numbers.")
    y, x = map(int, position)
    return y - 1, x - 1


def parse_roi(path: Path) -> RoiFile:
    """Headers may all come first, or each before its own points. Counts tie them together."""
    roi = RoiFile()
    columns = None  # of Y and X
    for number, line in enumerate(read_text(path, _MOST_BYTES).split("\n"), 1):
        cells = _SEPARATORS.split(line[:200].strip(" \t,;\xa0").lower())
        entry = _ENTRY.match(line)
        if entry:
            _note(roi, entry[1].lower(), entry[2])
        elif cells[:2] == ["x", "y"] or cells[:3] == ["id", "x", "y"]:
            columns = cells.index("y"), cells.index("x")
        elif columns and cells[0] and not line.lstrip().startswith(";"):
            roi.points.append(_point(cells, columns, f"{path}, line {number}"))
    if not roi.regions or columns is None:
        raise HsiRvmError(
            f"{path} is not an ENVI ROI text file with 'ROI name' lines and columns X and Y. "
            "Export it as ASCII with point locations from ENVI Classic, or as a Shapefile."
        )
    promised = sum(region.size or 0 for region in roi.regions)
    if promised != len(roi.points):
        raise HsiRvmError(
            f"{path} has {len(roi.points)} points, but its 'ROI npts' lines add up to {promised}. "
            "Correct them, or export it again."
        )
    return roi


def roi_labels(roi: RoiFile, path: Path) -> LabelFile:
    """Classes are listed in the file's order, as ENVI does."""
    classes = {
        number: StatedClass(None, region.name or f"Region {number + 1}", region.colour)
        for number, region in enumerate(roi.regions)
    }
    keys = np.repeat(list(classes), [region.size or 0 for region in roi.regions])
    rows, cols = np.array(roi.points, np.int64).reshape(-1, 2).T
    return LabelFile(str(path), Samples.at(rows, cols, keys), classes, by_id=False)


def read_roi_labels(source: Source, cube: Cube, request: LabelRequest) -> LabelFile:
    if request.target:
        raise HsiRvmError(
            f"{source} holds only classes. Give points or polygons with a field for --target."
        )
    path, _ = locate(source)
    roi = parse_roi(path)
    if roi.shape and roi.shape != cube.grid.shape:
        raise HsiRvmError(
            f"{path} was drawn on an image of {' x '.join(map(str, roi.shape))} pixels (rows x "
            f"columns), but {cube.name} is {cube.grid.rows} x {cube.grid.cols}. Use that image."
        )
    return roi_labels(roi, path)
