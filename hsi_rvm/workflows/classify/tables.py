"""Results for a table of spectra: its own fields, and then ours."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from hsi_rvm.arrays import Array
from hsi_rvm.io.outputs.product import Product
from hsi_rvm.io.table import Records, write_columns


def _columns(product: Product, rows: Array) -> dict[str, Iterable[Any]]:
    """`rows` is (spectra, bands)."""
    if legend := product.legend:
        ids = [id_ if id_ in legend.names else None for id_ in rows[:, 0].tolist()]
        return {
            "predicted": [None if id_ is None else legend.names[id_] for id_ in ids],
            "predicted_id": ids,
        }
    prefix = {"values": "predicted_", "uncertainty": "deviation_", "probabilities": "probability_"}
    names = (prefix.get(product.name, "") + name for name in product.band_names)
    return dict(zip(names, rows.T, strict=True))


def write_rows(
    path: Path, records: Records, products: Iterable[Product], arrays: Mapping[str, Array]
) -> None:
    ours: dict[str, Iterable[Any]] = {}
    for product in products:
        ours |= _columns(product, arrays[product.name])
    given = {
        f"given_{name}" if name in ours else name: cells for name, cells in records.table.items()
    }
    write_columns(path, {**(given or {"row": list(map(str, range(records.count)))}), **ours})
