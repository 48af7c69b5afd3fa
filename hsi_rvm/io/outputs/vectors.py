"""Writing features to a GeoPackage."""

from pathlib import Path
from typing import Any

import numpy as np
import shapely
from pyogrio import raw
from pyogrio.errors import DataLayerError, DataSourceError

from hsi_rvm.arrays import Array
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.grid import Grid
from hsi_rvm.io.outputs.product import NO_SPACE
from hsi_rvm.quiet import without_warnings


def _write(
    path: Path, part: str, shapes: Array | None, table: dict[str, Array], **options: Any
) -> None:
    version = {"VERSION": "1.2"}  # older QGIS warns of later ones
    try:
        with without_warnings():
            raw.write(
                str(path),
                shapes,
                list(table.values()),
                list(table),
                layer=part,
                driver="GPKG",
                dataset_options=version,
                **options,
            )
    except (DataSourceError, DataLayerError) as error:
        raise HsiRvmError(f"Could not write {path.name} ({error!s:.120}). {NO_SPACE}") from error


def write_features(
    path: Path, part: str, grid: Grid, shapes: Array, table: dict[str, Array], kind: str
) -> None:
    """They are added to that part if the file exists."""
    crs = grid.crs.to_wkt() if grid.crs and grid.is_placed else None
    _write(
        path,
        part,
        shapely.to_wkb(shapes),
        table,
        geometry_type=kind,
        crs=crs,
        append=path.exists(),
    )


def write_style(path: Path, part: str, qml: str) -> None:
    """As the part's default, in the table where QGIS keeps styles."""
    texts = {
        "f_table_catalog": "", "f_table_schema": "", "f_table_name": part,
        "f_geometry_column": "geom", "styleName": part, "styleQML": qml, "styleSLD": "",
        "description": "", "owner": "", "ui": "",
    }  # fmt: skip
    table = {name: np.array([text], object) for name, text in texts.items()}
    stamp = {"useAsDefault": np.array([True]), "update_time": np.array([0], "datetime64[s]")}
    _write(path, "layer_styles", None, table | stamp)
