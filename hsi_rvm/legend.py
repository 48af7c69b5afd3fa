"""Class ids with their names and colours."""

import colorsys
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count
from math import dist
from typing import Any

import numpy as np

Colour = tuple[int, int, int]
UNCLASSIFIED = -1  # among class ids

_PALETTE = [
    "#1f77b4", "#ff7f0e", "#2ca02c", "#d62728", "#9467bd", "#8c564b", "#e377c2", "#bcbd22",
    "#17becf", "#ffd92f", "#aec7e8", "#ffbb78", "#98df8a", "#00552a", "#c5b0d5", "#393b79",
]  # fmt: skip
_SHADES = {
    "water lake river sea ocean pond canal": "#2f6fd0 #6fb1f0 #173f86",
    "tree forest wood woodland canopy conifer evergreen deciduous": "#1d6b32 #3f9450 #0e4020",
    "grass grassland meadow pasture lawn vegetation herbaceous": "#8fd05a #c4e690 #62b03c",
    "shrub shrubland scrub heath": "#8a9a3b #b3b96a",
    "wetland marsh swamp reed bog mangrove": "#3fa7a0 #8fd3c7",
    "crop cropland arable agriculture corn maize wheat hay": "#f0d23c #e0a020 #f7eb9a #b98a00",
    "soil bare dirt earth fallow": "#a8703c #cf9f6a #74481f",
    "sand beach dune": "#ead9a6",
    "roof building urban built impervious residential commercial": "#d0342c #f08070 #8e1c1c",
    "road pavement asphalt concrete street highway parking sidewalk": "#8c8c8c #c0c0c0 #555555",
    "rock stone gravel": "#7d7489 #aaa3b5",
    "snow ice cloud": "#e4eef5",
    "shadow": "#22222e",
}
_ALIKE = 48  # a distance between colours


def from_hex(text: str) -> Colour:
    red, green, blue = bytes.fromhex(text.removeprefix("#"))
    return red, green, blue


def to_hex(colour: Colour) -> str:
    return f"#{bytes(colour).hex()}"


def _default_colour(number: int) -> Colour:
    if number < len(_PALETTE):
        return from_hex(_PALETTE[number])
    hue = number * 0.618 % 1  # steps of the golden angle keep any number of hues apart
    saturation = 0.5 if number % 2 else 0.9
    value = 1 - number % 3 / 5
    red, green, blue = colorsys.hsv_to_rgb(hue, saturation, value)
    return round(255 * red), round(255 * green), round(255 * blue)


def _suited(name: str) -> list[Colour]:
    """The shades for the first word of a name that says what ground it is."""
    for word in re.findall("[a-z]+", name.lower()):
        for words, shades in _SHADES.items():
            if {word, word.removesuffix("s")} & set(words.split()):
                return list(map(from_hex, shades.split()))
    return []


def _with_defaults(names: dict[int, str], given: dict[int, Colour]) -> dict[int, Colour]:
    """A colour that suits the name, or else the next that is unlike those which do."""
    colours = {id_: given[id_] for id_ in names if id_ in given}
    for id_, name in names.items():
        if id_ in colours:
            continue
        unused = [shade for shade in _suited(name) if shade not in colours.values()]
        if unused:
            colours[id_] = unused[0]
    taken = list(colours.values())[: len(_PALETTE)]

    def is_distinct(colour: Colour) -> bool:
        return all(dist(colour, other) > _ALIKE for other in taken)

    free = filter(is_distinct, map(_default_colour, count()))
    return {id_: colours.get(id_) or next(free) for id_ in names}


def name_key(name: str) -> str:
    """Names that differ only in letter case, spacing or Unicode form mean the same class."""
    return " ".join(unicodedata.normalize("NFC", name.casefold()).split())


@dataclass(frozen=True)
class Legend:
    """Names and colours by class id. A file may give either, both or neither."""

    names: dict[int, str] = field(default_factory=dict)
    colours: dict[int, Colour] = field(default_factory=dict)

    def __or__(self, other: "Legend") -> "Legend":
        return Legend(self.names | other.names, self.colours | other.colours)

    def completed(self, ids: Iterable[int]) -> "Legend":
        """A name and a colour for exactly these ids, in ascending order."""
        ordered = sorted({int(id_) for id_ in ids})
        names = {id_: self.names.get(id_) or f"Class {id_}" for id_ in ordered}
        return Legend(names, _with_defaults(names, self.colours))

    def as_list(self) -> list[dict[str, Any]]:
        """A completed legend in the form that JSON holds."""
        return [
            {"id": id_, "name": name, "colour": to_hex(self.colours[id_])}
            for id_, name in self.names.items()
        ]

    def listing(self, most: int = 12) -> str:
        """Such as "1 water, 2 soil", for a message."""
        entries = [f"{id_} {name[:24]}" for id_, name in self.names.items()]
        if len(entries) > most:
            entries = [*entries[:most], "..."]
        return ", ".join(entries)

    @property
    def ids(self) -> list[int]:
        return list(self.names)

    @property
    def dtype(self) -> "np.dtype[np.unsignedinteger]":
        """The smallest type for a map of these classes and its nodata value."""
        largest = max(self.ids)
        if 0 in self.names:  # nodata then lies above the ids
            largest += 1
        return np.min_scalar_type(largest)

    @property
    def nodata(self) -> int:
        """A map's value for an unclassified pixel: 0, unless that is a class."""
        return int(np.iinfo(self.dtype).max) if 0 in self.names else 0

    def __repr__(self) -> str:
        return f"<Legend: {self.listing() or 'no classes'}>"
