"""EnMAP and DESIS: an image, an XML file and quality rasters of one stem, in a folder or zip."""

import re
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np

from hsi_rvm import limits
from hsi_rvm.arrays import Array
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.cubes.bands import Bands
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.cubes.gdal import open_zipped
from hsi_rvm.io.cubes.products.parts import Flags, not_read

METADATA = re.compile(r"(?i)(.*)METADATA\.XML")
PART = re.compile(r"(?i)(.*)(SPECTRAL_IMAGE[^/]*|METADATA\.XML)")
_ENDING = r"(_COG)?\.(TIFF?|BSQ|BIL|BIP|JP2)"
_L2A_FILL = -32768  # whatever the metadata says


class Mission(NamedTuple):
    name: str
    band: str  # the element of each band
    width: str
    levels: tuple[str, ...]
    clouds: dict[str, list[int]]  # the bands of each quality file that flag them


_MISSIONS = (
    Mission(
        "EnMAP",
        "bandid",
        "fwhmofband",
        ("L1C", "L2A"),
        {"QL_QUALITY_CLOUD": [0], "QL_QUALITY_CIRRUS": [0]},
    ),
    Mission("DESIS", "band", "wavelengthwidthofband", ("L2A",), {"QL_QUALITY-2": [5, 6]}),
)


@dataclass(frozen=True)
class Delivery:
    """A folder or a zip, and the names of the files in it that are not empty."""

    path: Path
    names: list[str]
    open_file: Callable[[Path], Cube]

    def metadata(self, name: str) -> ElementTree.Element:
        file = self.path / name if self.path.is_dir() else zipfile.Path(self.path, name)
        with file.open("rb") as stream:
            data = stream.read(limits.TEXT_BYTES)
        root = ElementTree.fromstring(data)
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2].lower()
        return root

    def raster(self, stem: str, part: str) -> Cube | None:
        pattern = re.compile(re.escape(stem + part) + _ENDING, re.IGNORECASE)
        name = next(filter(pattern.fullmatch, self.names), None)
        if name is None:
            return None
        if self.path.is_dir():
            return self.open_file(self.path / name)
        return open_zipped(self.path, name)


def _bands(elements: list[ElementTree.Element], mission: Mission) -> Bands:
    def numbers(key: str) -> Array:
        return np.array([each.findtext(key, "") for each in elements], float)

    return Bands(
        numbers("gainofband"),
        numbers("offsetofband"),
        np.ones(len(elements), bool),
        numbers("wavelengthcenterofband"),
        numbers(mission.width),
    )


class _Description(NamedTuple):
    mission: Mission
    product: str  # its name and level
    bands: Bands
    fill: float


def _described(root: ElementTree.Element, path: Path) -> _Description:
    for mission in _MISSIONS:
        elements = root.findall(f".//bandcharacterisation/{mission.band}")
        if elements:
            break
    else:
        raise ValueError("no bands are described")
    stated = re.search("L[0-9][A-Z]", f"{root.findtext('base/level', '')} {path.name}".upper())
    level = stated[0] if stated else "of no stated level"
    product = f"{mission.name} {level}"
    if level not in mission.levels:
        raise not_read(path, product, f"its {' or '.join(mission.levels)} product")
    fill = _L2A_FILL if level == "L2A" else float(root.findtext("specific/backgroundvalue", "0"))
    return _Description(mission, product, _bands(elements, mission), fill)


def open_delivery(delivery: Delivery, metadata: str) -> Cube:
    stem = metadata[: -len("METADATA.XML")]
    path = delivery.path / metadata
    try:
        mission, product, bands, fill = _described(delivery.metadata(metadata), path)
    except HsiRvmError:
        raise
    except (ElementTree.ParseError, ValueError, zipfile.BadZipFile) as error:
        raise HsiRvmError(
            f"{path} is not EnMAP or DESIS metadata in a known layout. Copy it again."
        ) from error
    cube = delivery.raster(stem, "SPECTRAL_IMAGE")
    if cube is None or cube.bands.count != bands.count:
        found = f"has {cube.bands.count} bands" if cube else "is missing or empty"
        raise HsiRvmError(
            f"{path} describes {product} with {bands.count} bands, but its "
            f"SPECTRAL_IMAGE {found}. Copy it again."
        )
    files = [*cube.files, path]
    flags = []
    for part, flag_bands in mission.clouds.items():
        raster = delivery.raster(stem, part)
        if raster:
            flags.append((raster, flag_bands))
            files += raster.files
    return replace(
        cube,
        format=product,
        bands=replace(bands, good=cube.bands.good),
        nodata=fill,
        clouds=Flags.over(cube, flags),
        files=tuple(files),
    )
