"""Results for a table of spectra, as a CSV of its own fields and then ours."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from hsi_rvm.arrays import Array
from hsi_rvm.io.csv_files import write_columns
from hsi_rvm.io.outputs.product import Product
from hsi_rvm.io.tables.table import SpectraTable


def _columns(product: Product, planes: Array) -> dict[str, Iterable[Any]]:
    """`planes` is (bands, spectra)."""
    if product.legend is None:
        headings = [product.column_prefix + name for name in product.band_names]
        return dict(zip(headings, planes, strict=True))
    names = product.legend.names
    ids = planes[0].tolist()
    return {
        "predicted": [names.get(id_) for id_ in ids],
        "predicted_id": [id_ if id_ in names else None for id_ in ids],
    }


def write_table_results(
    path: Path, table: SpectraTable, products: Iterable[Product], arrays: Mapping[str, Array]
) -> None:
    ours: dict[str, Iterable[Any]] = {}
    for product in products:
        ours |= _columns(product, arrays[product.name])
    given: dict[str, Iterable[Any]] = {}
    for name, cells in table.fields.items():
        given[f"given_{name}" if name in ours else name] = cells
    if not given:
        given["row"] = range(len(table))
    write_columns(path, given | ours)
