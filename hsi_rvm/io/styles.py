"""Class colours and names from a categorised or paletted QGIS style."""

import re
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from hsi_rvm.io.qgis import is_ours
from hsi_rvm.legend import Colour, from_hex, name_key


class Category(NamedTuple):
    label: str
    colour: Colour | None


class Style(NamedTuple):
    field: str  # that a vector layer is drawn by
    categories: dict[str, Category]  # by the key of the value


def parse_colour(text: str) -> Colour | None:
    """From "red,green,blue", and whatever follows."""
    parts = [part.strip() for part in text.split(",")[:3]]
    if len(parts) < 3 or not all(re.fullmatch("[0-9]{1,3}", part) for part in parts):
        return None
    red, green, blue = (int(part) % 256 for part in parts)
    return red, green, blue


def _symbol_colour(symbol: ElementTree.Element) -> Colour | None:
    options = (each for each in symbol.iter() if "color" in (each.get("k"), each.get("name")))
    return next(
        filter(None, (parse_colour(o.get("v") or o.get("value") or "") for o in options)), None
    )


def _palette(root: ElementTree.Element) -> dict[str, Category]:
    """Of a raster's paletted style."""
    categories = {}
    for entry in root.iterfind(".//colorPalette/paletteEntry"):
        colour = re.fullmatch("#[0-9a-fA-F]{6}", entry.get("color", ""))
        categories[entry.get("value", "")] = Category(
            entry.get("label", ""), from_hex(colour[0]) if colour else None
        )
    return categories


def parse_style(qml: str | bytes) -> Style:
    """A style that is damaged, or of another kind, has no categories."""
    try:
        root = ElementTree.fromstring(qml)
    except ElementTree.ParseError:
        return Style("", {})
    if (renderer := root.find("renderer-v2")) is None:
        return Style("", _palette(root))
    colours = {
        each.get("name"): _symbol_colour(each) for each in renderer.iterfind("symbols/symbol")
    }
    categories = {
        name_key(each.get("value", "")): Category(
            each.get("label", ""), colours.get(each.get("symbol"))
        )
        for each in renderer.iterfind("categories/category")
    }
    return Style(renderer.get("attr", ""), categories)


def style_beside(path: Path) -> Style:
    """Ours says nothing that its map does not, and may be of another file of the same stem."""
    files = (f for ending in (".qml", ".QML") if not is_ours(f := path.with_suffix(ending)))
    return parse_style(next((file.read_bytes() for file in files if file.is_file()), ""))
