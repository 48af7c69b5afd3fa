"""The class names and colours of a one-band raster, wherever programs put them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import rasterio.shutil
from rasterio.enums import ColorInterp
from rasterio.io import MemoryFile

from hsi_rvm.io.cubes.gdal_access import NAME_TAG
from hsi_rvm.io.qgis.reading import style_beside
from hsi_rvm.legend import Colour, Legend

_NAME_COLUMNS = ("classname", "classnames", "class", "name", "label")


def _colour(parts: Sequence[str]) -> Colour:
    """Erdas keeps colours from 0 to 1, and the others from 0 to 255."""
    numbers = [float(part) for part in parts]
    are_shares = all("." in part or part in "01" for part in parts) and max(numbers) <= 1
    scale = 255 if are_shares else 1
    red, green, blue = (round(number * scale) % 256 for number in numbers)
    return red, green, blue


def _name_column(table: Mapping[str, Sequence[str]]) -> Sequence[str]:
    """One with a usual heading, or else the first that holds words."""
    texts = [heading for heading, cells in table.items() if any(map(str.isalpha, "".join(cells)))]
    usual = [heading for heading in _NAME_COLUMNS if heading in texts]
    return table[(usual or texts)[0]] if texts else ()


def _colour_column(table: Mapping[str, Sequence[str]]) -> Iterable[Colour]:
    for red, green, blue in (("red", "green", "blue"), ("r", "g", "b")):
        if {red, green, blue} <= set(table):
            return map(_colour, zip(table[red], table[green], table[blue], strict=True))
    return ()


def _attribute_table(columns: Mapping[str, Sequence[str]]) -> Legend:
    """Without a column of values, a row's number is its value."""
    table = {re.sub("[_ ]", "", heading.lower()): cells for heading, cells in columns.items()}
    rows = max(map(len, table.values()), default=0)
    try:
        ids = [int(float(cell)) for cell in table["value"]] if "value" in table else range(rows)
        colours = dict(zip(ids, _colour_column(table), strict=False))
    except (ValueError, OverflowError):
        return Legend()
    names = {id_: name for id_, name in zip(ids, _name_column(table), strict=False) if name}
    return Legend(names, colours)


def _as_gdal_knows(dataset: Any) -> Legend:
    """rasterio shows neither category names nor attribute tables, but a VRT copy holds both."""
    with MemoryFile(ext=".vrt") as file:
        rasterio.shutil.copy(dataset, file.name, driver="VRT")
        band = ElementTree.fromstring(file.read().decode(errors="backslashreplace"))
    table = ".//GDALRasterAttributeTable"
    headings = [each.text or "" for each in band.iterfind(f"{table}/FieldDefn/Name")]
    rows = [[cell.text or "" for cell in row] for row in band.iterfind(f"{table}/Row")]
    columns = zip(*rows, strict=True)
    in_table = _attribute_table(dict(zip(headings, columns, strict=False)))
    categories = enumerate(band.iterfind(".//CategoryNames/Category"))
    return in_table | Legend({number: each.text for number, each in categories if each.text})


def dataset_legend(dataset: Any) -> Legend:
    if dataset.count != 1:
        return Legend()
    names = {}
    for key, name in dataset.tags(1).items():
        number = key.removeprefix(NAME_TAG)
        if key.startswith(NAME_TAG) and number.isdecimal():
            names[int(number)] = name
    palette = dataset.colormap(1) if dataset.colorinterp[0] == ColorInterp.palette else {}
    colours = {number: rgba[:3] for number, rgba in palette.items()}
    return _as_gdal_knows(dataset) | Legend(names, colours)


def legend_beside(path: Path) -> Legend:
    """From ArcGIS's table of values, and a QGIS style."""
    legend = Legend()
    value_table = Path(f"{path}.vat.dbf")
    if value_table.is_file():
        from hsi_rvm.io.vectors.files import read_attributes  # pyogrio is slow to import

        legend = _attribute_table(read_attributes(value_table))
    categories = style_beside(path).categories
    styled = {int(value): each for value, each in categories.items() if value.isdecimal()}
    names = {id_: each.label for id_, each in styled.items() if each.label not in ("", str(id_))}
    colours = {id_: each.colour for id_, each in styled.items() if each.colour}
    return legend | Legend(names, colours)
