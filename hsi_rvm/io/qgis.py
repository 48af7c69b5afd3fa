"""QGIS styles that list just a map's classes."""

from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring

from hsi_rvm.legend import Legend, to_hex

_OPENING = "<!-- Written by hsi-rvm, which replaces it with each new map. -->\n"


def _document(*path: tuple[str, dict[str, str]]) -> list[Element]:
    """The root, and then each element inside the one before."""
    elements = [Element("qgis", version="3.22", styleCategories="Symbology")]
    for tag, attributes in path:
        elements.append(SubElement(elements[-1], tag, attributes))
    return elements


def raster_style(legend: Legend) -> str:
    renderer = {"type": "paletted", "band": "1", "opacity": "1"}
    root, *_, palette = _document(("pipe", {}), ("rasterrenderer", renderer), ("colorPalette", {}))
    for id_, name in legend.names.items():
        colour = to_hex(legend.colours[id_])
        SubElement(palette, "paletteEntry", value=str(id_), label=name, color=colour, alpha="255")
    return _OPENING + tostring(root, "unicode")


def polygon_style(legend: Legend, field: str) -> str:
    """`field` holds the class ids."""
    root, renderer = _document(("renderer-v2", {"type": "categorizedSymbol", "attr": field}))
    categories, symbols = SubElement(renderer, "categories"), SubElement(renderer, "symbols")
    for id_, name in legend.names.items():
        SubElement(categories, "category", value=str(id_), label=name, symbol=str(id_))
        symbol = SubElement(symbols, "symbol", type="fill", name=str(id_))
        fill = SubElement(
            SubElement(symbol, "layer", {"class": "SimpleFill"}), "Option", type="Map"
        )
        colour = ",".join(map(str, (*legend.colours[id_], 255)))
        for key, value in (("color", colour), ("outline_style", "no")):
            SubElement(fill, "Option", type="QString", name=key, value=value)
    return tostring(root, "unicode")


def is_ours(style: Path) -> bool:
    """QGIS drops our first line when the user saves a style of their own."""
    return style.is_file() and style.read_bytes().startswith(_OPENING.strip().encode())
