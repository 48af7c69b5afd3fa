"""Class colours and names from a categorised or paletted QGIS style."""

import re
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from hsi_rvm.io.qgis.writing import is_ours
from hsi_rvm.legend import Colour, from_hex, name_key


class Category(NamedTuple):
    label: str
    colour: Colour | None


class Style(NamedTuple):
    field: str  # that shapes are coloured by
    categories: dict[str, Category]  # by the key of the value


def parse_colour(text: str) -> Colour | None:
    """From "red,green,blue", and whatever follows."""
    parts = [part.strip() for part in text.split(",")[:3]]
    if len(parts) < 3 or not all(re.fullmatch("[0-9]{1,3}", part) for part in parts):
        return None
    red, green, blue = (int(part) % 256 for part in parts)
    return red, green, blue


def _symbol_colour(symbol: ElementTree.Element) -> Colour | None:
    """Older QGIS writes options as k and v, and newer as name and value."""
    for option in symbol.iter():
        if "color" in (option.get("k"), option.get("name")):
            colour = parse_colour(option.get("v") or option.get("value") or "")
            if colour:
                return colour
    return None


def _palette(root: ElementTree.Element) -> dict[str, Category]:
    """Of a raster's paletted style."""
    categories = {}
    for entry in root.iterfind(".//colorPalette/paletteEntry"):
        text = entry.get("color", "")
        colour = from_hex(text) if re.fullmatch("#[0-9a-fA-F]{6}", text) else None
        categories[entry.get("value", "")] = Category(entry.get("label", ""), colour)
    return categories


def parse_style(qml: str | bytes) -> Style:
    """A style that is damaged, or of another kind, has no categories."""
    try:
        root = ElementTree.fromstring(qml)
    except ElementTree.ParseError:
        return Style("", {})
    renderer = root.find("renderer-v2")
    if renderer is None:
        return Style("", _palette(root))
    symbols = renderer.iterfind("symbols/symbol")
    colours = {symbol.get("name"): _symbol_colour(symbol) for symbol in symbols}
    categories = {}
    for entry in renderer.iterfind("categories/category"):
        colour = colours.get(entry.get("symbol"))
        categories[name_key(entry.get("value", ""))] = Category(entry.get("label", ""), colour)
    return Style(renderer.get("attr", ""), categories)


def style_beside(path: Path) -> Style:
    """Ours says nothing that its map does not, and may be of another file of the same stem."""
    for ending in (".qml", ".QML"):
        file = path.with_suffix(ending)
        if file.is_file() and not is_ours(file):
            return parse_style(file.read_bytes())
    return Style("", {})
