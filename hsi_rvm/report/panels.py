"""Pictures side by side, above their legend."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from hsi_rvm.arrays import divided_up
from hsi_rvm.legend import Legend, to_hex
from hsi_rvm.quiet import without_warnings
from hsi_rvm.report.pictures import Picture, Scale

# In inches
_PANEL = 4.0
_LEGEND_ROW = 0.24
_TITLE = 0.35
_SCALE_ROWS = 3  # of a legend, that a scale takes as much room as
_LONGEST_NAME = 32


def _add_scale(figure: Figure, panel: Axes, scale: Scale) -> None:
    place = panel.get_position()
    height = figure.get_figheight()
    left = place.x0 + place.width / 10
    bar = figure.add_axes((left, 0.4 / height, 0.8 * place.width, 0.15 / height))
    colours = ScalarMappable(Normalize(scale.low, scale.high), scale.colours)
    figure.colorbar(colours, bar, orientation="horizontal")


def _add_legend(figure: Figure, legend: Legend, columns: int) -> None:
    handles = [Patch(color=to_hex(colour)) for colour in legend.colours.values()]
    labels = [f"{id_}  {name[:_LONGEST_NAME]}" for id_, name in legend.names.items()]
    key = figure.legend(handles, labels, loc="lower center", ncols=columns, frameon=False)
    for text in key.get_texts():
        text.set_parse_math(False)


def save_panels(path: Path, pictures: list[Picture], legend: Legend) -> None:
    """Without a legend, a picture's scale lies below it."""
    rows, cols = pictures[0].rgba.shape[:2]
    height = _PANEL * min(max(rows / cols, 0.15), 2)
    columns = round(1.4 * len(pictures))
    legend_rows = divided_up(len(legend.ids), columns) + 1 if legend.ids else _SCALE_ROWS
    below = _LEGEND_ROW * legend_rows
    total = below + height + _TITLE
    figure = Figure((_PANEL * len(pictures), total))
    layout = {"left": 0.01, "right": 0.99, "bottom": below / total, "top": 1 - _TITLE / total}
    panels = figure.subplots(1, len(pictures), squeeze=False, gridspec_kw=layout | {"wspace": 0.03})
    for panel, picture in zip(panels[0], pictures, strict=True):
        panel.imshow(picture.rgba, interpolation="nearest")
        panel.set_title(picture.title[:_LONGEST_NAME], parse_math=False)
        panel.set(xticks=[], yticks=[])
        if picture.scale:
            _add_scale(figure, panel, picture.scale)
    if legend.ids:
        _add_legend(figure, legend, columns)
    with without_warnings("Glyph"):
        figure.savefig(path, dpi=120, format="png", pil_kwargs={"compress_level": 3})
