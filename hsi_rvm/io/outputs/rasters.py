"""Writing rasters block by block, in each format."""

import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import rasterio
import rasterio.shutil

from hsi_rvm.arrays import Array
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.cubes.envi import DATA_TYPES
from hsi_rvm.io.cubes.envi_header import ESCAPE, header_key
from hsi_rvm.io.cubes.envi_place import place_entries
from hsi_rvm.io.cubes.gdal_access import NAME_TAG, block_extent, open_dataset, quiet_gdal
from hsi_rvm.io.grid import Grid, Window
from hsi_rvm.io.outputs.product import NO_SPACE, TILE, Product, Write, into
from hsi_rvm.io.outputs.staging import files_of
from hsi_rvm.io.qgis.writing import raster_style
from hsi_rvm.legend import Legend


def _write_categories(path: Path, legend: Legend) -> None:
    """QGIS and ArcGIS take class names from this sidecar: GeoTIFF has no place for them."""
    root = ElementTree.Element("PAMDataset")
    band = ElementTree.SubElement(root, "PAMRasterBand", band="1")
    categories = ElementTree.SubElement(band, "CategoryNames")
    for id_ in range(max(legend.ids) + 1):
        ElementTree.SubElement(categories, "Category").text = legend.names.get(id_, "")
    ElementTree.ElementTree(root).write(f"{path}.aux.xml", encoding="utf-8")


def _write_style(path: Path, product: Product) -> None:
    """Without it, QGIS lists every entry of the colour table, used or not."""
    if product.legend:
        path.with_suffix(".qml").write_text(raster_style(product.legend), encoding="utf-8")


def _check_whole(path: Path) -> None:
    """GDAL only logs a write that fails while it closes a file, so look for every tile."""
    size = path.stat().st_size
    with open_dataset(path) as dataset:
        for band in dataset.indexes:
            for (row, col), _ in dataset.block_windows(band):
                extent = block_extent(dataset, band, row, col)
                if not extent or extent.stop > size:
                    raise HsiRvmError(f"{path.name} was not written whole. {NO_SPACE}")


@contextmanager
def geotiff(path: Path, grid: Grid, product: Product) -> Iterator[Write]:
    profile = grid.profile | {
        "count": len(product.band_names), "dtype": product.dtype, "nodata": product.nodata,
        "tiled": True, "blockxsize": TILE, "blockysize": TILE, "interleave": "band",
        "compress": "deflate", "zlevel": 1, "bigtiff": "if_safer", "num_threads": 2,
    }  # fmt: skip
    with quiet_gdal(path.name, NO_SPACE):
        with open_dataset(path, "w", driver="GTiff", **profile) as dataset:
            dataset.descriptions = product.band_names
            dataset.update_tags(**product.prefixed_tags)
            if product.legend:
                names = product.legend.names.items()
                dataset.update_tags(1, **{f"{NAME_TAG}{id_}": name for id_, name in names})
            if product.palette:
                dataset.write_colormap(1, product.palette.colours)
            yield lambda window, block: dataset.write(block, window=window.ranges)
        _check_whole(path)
    if product.palette:
        _write_categories(path, product.palette)
    _write_style(path, product)


@contextmanager
def png(path: Path, grid: Grid, product: Product) -> Iterator[Write]:
    """A palette image whose indices are the class ids. PNG cannot be written in blocks."""
    draft = path.with_name(f"{path.name}.draft.tif")
    with geotiff(draft, grid, product) as write:
        yield write
    with quiet_gdal(path.name, NO_SPACE):
        rasterio.shutil.copy(draft, path, driver="PNG")
        with open_dataset(path) as written:
            written.checksum(1)


def _envi_header(grid: Grid, product: Product) -> str:
    lists = place_entries(grid, "the map") | {"band names": _envi_list(product.band_names)}
    plain = {
        "samples": grid.cols, "lines": grid.rows, "bands": len(product.band_names),
        "header offset": 0, "file type": "ENVI Standard", "interleave": "bsq", "byte order": 0,
        "data type": next(code for code, kind in DATA_TYPES.items() if kind == product.dtype),
        "data ignore value": product.nodata,
    }  # fmt: skip
    legend = product.palette
    if legend:
        ids = range(max(legend.ids) + 1)
        plain |= {"file type": "ENVI Classification", "classes": len(ids)}
        colours = (legend.colours.get(id_, (0, 0, 0)) for id_ in ids)
        lists["class lookup"] = ",\n ".join(", ".join(map(str, colour)) for colour in colours)
        names = {0: "Unclassified"} | legend.names
        lists["class names"] = _envi_list([names.get(id_, "Unused") for id_ in ids])
    for key, value in product.prefixed_tags.items():
        # GDAL drops over-long lines.
        wrapped = textwrap.fill(value.translate(ESCAPE), 2000, break_long_words=False)
        lists[header_key(key)] = wrapped
    lines = ["ENVI"]
    lines += [f"{key} = {value}" for key, value in plain.items()]
    lines += [f"{key} = {{{value}}}" for key, value in lists.items()]
    return "\n".join(lines) + "\n"


def _envi_list(names: list[str]) -> str:
    # The comma leads each line, or a name that starts with ";" would be a comment.
    return "\n, ".join(name.translate(ESCAPE) for name in names)


@contextmanager
def envi(path: Path, grid: Grid, product: Product) -> Iterator[Write]:
    _, data, header = files_of(path)
    with data.open("wb") as file:

        def write(window: Window, block: Array) -> None:
            little_endian = block.astype(block.dtype.newbyteorder("<"), copy=False)
            for band, plane in enumerate(little_endian):
                first_row = band * grid.rows + window.top
                for row, line in enumerate(plane, first_row):
                    file.seek((row * grid.cols + window.left) * block.itemsize)
                    file.write(line.tobytes())

        yield write
    header.write_text(_envi_header(grid, product), encoding="utf-8")
    _write_style(path, product)


@contextmanager
def matlab(path: Path, grid: Grid, product: Product) -> Iterator[Write]:
    from scipy.io import savemat

    array = product.blank(grid.shape)
    yield into(array)
    contents: dict[str, Any] = {"nodata": product.nodata, **product.prefixed_tags}
    contents[product.name] = array[0] if len(array) == 1 else array.transpose(1, 2, 0)
    legend = product.legend
    if legend:
        contents["class_ids"] = legend.ids
        contents["class_names"] = np.array(list(legend.names.values()), object)
        contents["class_colours"] = np.array(list(legend.colours.values()), np.uint8)
    else:
        contents["band_names"] = np.array(product.band_names, object)
    if grid.transform is not None:
        contents["geotransform"] = grid.transform.to_gdal()
        contents["crs_wkt"] = grid.crs.to_wkt() if grid.crs else ""
    savemat(path, contents, appendmat=False, do_compression=True)
