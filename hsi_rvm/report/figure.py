"""Pictures side by side, above their legend."""

from pathlib import Path

from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from hsi_rvm.legend import Legend, to_hex
from hsi_rvm.quiet import without_warnings
from hsi_rvm.report.pictures import Picture

_PANEL, _LEGEND_ROW, _TITLE = 4.0, 0.24, 0.35  # inches
_LONGEST_NAME = 32


def save_panels(path: Path, pictures: list[Picture], legend: Legend) -> None:
    """Without a legend, a picture's scale lies below it."""
    rows, cols = pictures[0].rgba.shape[:2]
    height = _PANEL * min(max(rows / cols, 0.15), 2)
    columns = round(1.4 * len(pictures))
    below = _LEGEND_ROW * (-(-len(legend.ids) // columns) + 1 if legend.ids else 3)
    total = below + height + _TITLE
    figure = Figure((_PANEL * len(pictures), total))
    layout = {"left": 0.01, "right": 0.99, "bottom": below / total, "top": 1 - _TITLE / total}
    panels = figure.subplots(1, len(pictures), squeeze=False, gridspec_kw=layout | {"wspace": 0.03})
    for panel, picture in zip(panels[0], pictures, strict=True):
        panel.imshow(picture.rgba, interpolation="nearest")
        panel.set_title(picture.title[:_LONGEST_NAME], parse_math=False)
        panel.set(xticks=[], yticks=[])
        if scale := picture.scale:
            place = panel.get_position()
            bar = figure.add_axes(
                (place.x0 + place.width / 10, 0.4 / total, 0.8 * place.width, 0.15 / total)
            )
            colours = ScalarMappable(Normalize(scale.low, scale.high), scale.colours)
            figure.colorbar(colours, bar, orientation="horizontal")
    if legend.ids:
        handles = [Patch(color=to_hex(colour)) for colour in legend.colours.values()]
        labels = [f"{id_}  {name[:_LONGEST_NAME]}" for id_, name in legend.names.items()]
        key = figure.legend(handles, labels, loc="lower center", ncols=columns, frameon=False)
        for text in key.get_texts():
            text.set_parse_math(False)
    with without_warnings("Glyph"):
        figure.savefig(path, dpi=120, format="png", pil_kwargs={"compress_level": 3})
