"""QGIS styles that list just a map's classes."""

from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring

from hsi_rvm.legend import Legend, to_hex

_VERSION = {"version": "3.22", "styleCategories": "Symbology"}
_OPENING = "<!-- Written by hsi-rvm, which replaces it with each new map. -->\n"


def raster_style(legend: Legend) -> str:
    root = Element("qgis", _VERSION)
    pipe = SubElement(root, "pipe")
    renderer = SubElement(pipe, "rasterrenderer", type="paletted", band="1", opacity="1")
    palette = SubElement(renderer, "colorPalette")
    for id_, name in legend.names.items():
        colour = to_hex(legend.colours[id_])
        SubElement(palette, "paletteEntry", value=str(id_), label=name, color=colour, alpha="255")
    return _OPENING + tostring(root, "unicode")


def polygon_style(legend: Legend, field: str) -> str:
    """`field` holds the class ids."""
    root = Element("qgis", _VERSION)
    renderer = SubElement(root, "renderer-v2", type="categorizedSymbol", attr=field)
    categories = SubElement(renderer, "categories")
    symbols = SubElement(renderer, "symbols")
    for id_, name in legend.names.items():
        SubElement(categories, "category", value=str(id_), label=name, symbol=str(id_))
        symbol = SubElement(symbols, "symbol", type="fill", name=str(id_))
        fill = SubElement(symbol, "layer", {"class": "SimpleFill"})
        options = SubElement(fill, "Option", type="Map")
        red, green, blue = legend.colours[id_]
        SubElement(
            options, "Option", type="QString", name="color", value=f"{red},{green},{blue},255"
        )
        SubElement(options, "Option", type="QString", name="outline_style", value="no")
    return tostring(root, "unicode")


def is_ours(style: Path) -> bool:
    """QGIS drops our first line when the user saves a style of their own."""
    return style.is_file() and style.read_bytes().startswith(_OPENING.strip().encode())
