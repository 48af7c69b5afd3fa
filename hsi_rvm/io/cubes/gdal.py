"""GeoTIFF, and every other raster that GDAL opens."""

import re
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from itertools import groupby
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rasterio.enums import ColorInterp, Interleaving, MaskFlags

from hsi_rvm.arrays import Array
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.cubes.bands import Bands
from hsi_rvm.io.cubes.cube import Cube, check_size
from hsi_rvm.io.cubes.gdal_access import block_extent, open_dataset, our_tags, quiet_gdal
from hsi_rvm.io.cubes.gdal_bands import describe_bands
from hsi_rvm.io.cubes.legends import dataset_legend
from hsi_rvm.io.cubes.spectral_data import Strip
from hsi_rvm.io.grid import Grid, Window

_ALPHA_ROWS = 16  # that are looked at, to tell a mask from a picture
_MASK_SHARE = 0.5  # of an alpha band that is fully clear or fully opaque, at least, in a mask


@dataclass(frozen=True)
class Layout:
    """How to read the pixels of a dataset, or of its pages."""

    indexes: tuple[int, ...]  # of the bands in each
    dtype: "np.dtype[Any]"
    alpha: int | None = None
    masked: bool = False
    by_pixel: bool = False
    nodata: tuple[float | None, ...] = ()  # each band's, if they differ; these become NaN

    def read(self, datasets: Sequence[Any], window: Window) -> Strip:
        count = len(self.indexes) * len(datasets)
        if self.by_pixel:
            planes = np.empty((*window.shape, count), self.dtype).transpose(2, 0, 1)
        else:
            planes = np.empty((count, *window.shape), self.dtype)
        for dataset, out in zip(datasets, np.split(planes, len(datasets)), strict=True):
            self._read_bands(dataset, window.ranges, out)
        for plane, nodata in zip(planes, self.nodata, strict=False):
            plane[plane == nodata] = np.nan
        covered = None
        if self.alpha:
            covered = datasets[0].read(self.alpha, window=window.ranges) > 0
        elif self.masked:
            covered = datasets[0].read_masks(1, window=window.ranges) > 0
        return Strip(planes.transpose(1, 2, 0), covered)

    def _read_bands(self, dataset: Any, area: Any, out: Array) -> None:
        """rasterio reads bands of only one type at a time."""
        types = dataset.dtypes
        done = 0
        for _, run in groupby(self.indexes, lambda index: types[index - 1]):
            indexes = list(run)
            dataset.read(indexes, window=area, out=out[done : done + len(indexes)])
            done += len(indexes)


@dataclass(frozen=True)
class GdalReader:
    pages: tuple[str, ...]  # one dataset, or one for each band
    layout: Layout
    direct: bool  # an uncompressed TIFF is read straight into our array

    def strips(self, windows: Iterable[Window]) -> Iterator[Strip]:
        with ExitStack() as stack:
            with quiet_gdal(self.pages[0]), rasterio.Env(GTIFF_DIRECT_IO=self.direct):
                datasets = [open_dataset(page) for page in self.pages]
            for dataset in datasets:
                stack.callback(dataset.close)
            for window in windows:
                yield self._read(datasets, window)

    def _read(self, datasets: Sequence[Any], window: Window) -> Strip:
        with quiet_gdal(self.pages[0]):
            return self.layout.read(datasets, window)


@dataclass(frozen=True)
class OpenReader:
    """A dataset that the caller opened, and that may exist only in memory."""

    dataset: Any
    layout: Layout
    lock: Any = field(default_factory=threading.Lock)

    def strips(self, windows: Iterable[Window]) -> Iterator[Strip]:
        for window in windows:
            with self.lock, quiet_gdal(self.dataset.name, "Keep it open while it is read."):
                strip = self.layout.read([self.dataset], window)
            yield strip


def _check_tiff_length(path: Path, dataset: Any) -> None:
    """Direct IO does not notice a file that ends early. Blocks are written in order."""
    height, width = dataset.block_shapes[0]
    last_row = (dataset.height - 1) // height
    last_col = (dataset.width - 1) // width
    needed = max(block_extent(dataset, band, last_row, last_col).stop for band in dataset.indexes)
    actual = path.stat().st_size
    if needed > actual:
        raise HsiRvmError(f"{path} is truncated: {actual:,} of {needed:,} bytes. Copy it again.")


def _pages(path: Path, dataset: Any) -> tuple[str, ...]:
    """A TIFF's pages of one band each are stacked. Other containers need one dataset chosen."""
    parts = list(dataset.subdatasets)
    if dataset.count and (dataset.driver != "GTiff" or len(parts) < 2):
        return (dataset.name,)
    if dataset.driver != "GTiff":
        names = ", ".join(part.rpartition(":")[2] for part in parts[:12]) or "none"
        raise HsiRvmError(
            f"{path} is not a single raster. Name one of these as {path.name}:NAME: {names}."
        )
    shapes = set()
    for part in parts:
        with open_dataset(part) as page:
            _check_tiff_length(path, page)
            shapes.add((page.count, page.shape, page.dtypes[0]))
    if len(shapes) > 1 or dataset.count > 1:
        raise HsiRvmError(
            f"{path} has {len(parts)} pages that are not one band each of the same size. "
            "Save the cube as a single multi-band image."
        )
    return tuple(sorted(parts, key=lambda part: int(part.split(":")[1])))  # GTIFF_DIR:page:file


def _source(path: Path, variable: str | None) -> str:
    if variable is None:
        return str(path.absolute())
    with open_dataset(path.absolute()) as container:
        parts = list(container.subdatasets)
    named = [part for part in parts if re.search(f"[:/]{re.escape(variable)}$", part)]
    if len(named) != 1:
        raise HsiRvmError(f"{path} has no single dataset named '{variable}'. Leave the name out.")
    return str(named[0])


def _alpha_mask(dataset: Any) -> int | None:
    """GDAL tags a fourth 8-bit band as alpha by default, though it may hold near infrared."""
    if ColorInterp.alpha not in dataset.colorinterp:
        return None
    index: int = dataset.colorinterp.index(ColorInterp.alpha) + 1
    rows = np.unique(np.linspace(0, dataset.height - 1, _ALPHA_ROWS).astype(int)).tolist()
    lines = [Window(row, row + 1, 0, dataset.width) for row in rows]
    values = np.hstack([dataset.read(index, window=line.ranges) for line in lines])
    shown = values[values > 0]
    is_mask = not len(shown) or np.mean(shown == shown.max()) >= _MASK_SHARE
    return index if is_mask else None


def _cube(dataset: Any, name: str, header: Path | None) -> tuple[Cube, Layout]:
    alpha = _alpha_mask(dataset)
    indexes = tuple(index for index in dataset.indexes if index != alpha)
    dtype = np.result_type(*{kind.replace("complex_int16", "c8") for kind in dataset.dtypes})
    masked = dataset.mask_flag_enums[0] == [MaskFlags.per_dataset]
    layout = Layout(indexes, dtype, alpha, masked)
    bands, nodata = describe_bands(dataset, header)
    by_band = [dataset.nodatavals[index - 1] for index in indexes]
    if len(set(map(str, by_band))) > 1:  # as text, since NaN is unequal to itself
        layout = replace(layout, dtype=np.result_type(dtype, np.float32), nodata=tuple(by_band))
    elif by_band[0] is not None:
        nodata = by_band[0]
    chunk_rows, chunk_cols = dataset.block_shapes[0]
    cube = Cube(
        name,
        dataset.driver.replace("GTiff", "GeoTIFF"),
        Grid.of(dataset),
        bands.take(np.array(indexes) - 1),
        layout.dtype,
        OpenReader(dataset, layout),
        nodata=nodata,
        chunk=(min(chunk_rows, 512), chunk_cols),
        compressed=True,
        legend=dataset_legend(dataset),
        tags=our_tags(dataset.tags()),
    )
    return cube, layout


def wrap_dataset(dataset: Any) -> Cube:
    with quiet_gdal(dataset.name, "Keep it open while it is read."):
        return _cube(dataset, dataset.name, None)[0]


def open_zipped(path: Path, member: str) -> Cube:
    source = f"/vsizip/{{{path.absolute()}}}/{member}"
    with quiet_gdal(f"{path}, {member}"), open_dataset(source) as dataset:
        cube, layout = _cube(dataset, str(path), None)
    return replace(cube, reader=GdalReader((source,), layout, False), files=(path,))


def _is_plain_tiff(path: Path, dataset: Any) -> bool:
    """Whether all its values lie in the file as they are."""
    if dataset.driver != "GTiff" or dataset.compression:
        return False
    size = prod(dataset.shape) * dataset.count * np.dtype(dataset.dtypes[0]).itemsize
    return bool(path.stat().st_size >= size)


def open_gdal(path: Path, variable: str | None, header: Path | None) -> Cube:
    """`header` is an ENVI or ESRI header beside it."""
    remedy = "Give a whole GeoTIFF, a .mat file, or ENVI data with its .hdr beside it."
    with quiet_gdal(path, remedy), open_dataset(_source(path, variable)) as dataset:
        pages = _pages(path, dataset)
        check_size(str(path), dataset.height, dataset.width, dataset.count * len(pages))
        if dataset.driver == "GTiff":
            _check_tiff_length(path, dataset)
        cube, layout = _cube(dataset, str(path), header)
        direct = _is_plain_tiff(path, dataset)
        layout = replace(layout, by_pixel=direct and dataset.interleaving == Interleaving.pixel)
        files = [path, *map(Path, dataset.files)]
        if header:
            files.append(header)
        return replace(
            cube,
            bands=cube.bands if len(pages) == 1 else Bands.plain(len(pages)),
            reader=GdalReader(pages, layout, direct),
            files=tuple(files),
            compressed=not direct,
            part=variable or "",
        )
