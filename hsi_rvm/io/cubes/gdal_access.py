"""Working with GDAL under our own settings."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import rasterio
from rasterio.errors import NotGeoreferencedWarning, RasterioError

from hsi_rvm.errors import HsiRvmError
from hsi_rvm.quiet import without_warnings

NAME_TAG = "CLASS_NAME_"
OUR_TAG = "HSI_RVM_"
# GDAL's default cache is a share of the machine's memory, and we read each block once.
_CACHE_BYTES = 32 * 2**20


@contextmanager
def quiet_gdal(name: object, remedy: str = "Check that the file is whole.") -> Iterator[None]:
    """Work with GDAL under our settings, and give its failures as short errors."""
    try:
        with rasterio.Env(GDAL_CACHEMAX=_CACHE_BYTES):
            yield
    except Exception as error:
        # rasterio passes GDAL's own errors on in classes that it does not make public.
        if not (isinstance(error, RasterioError) or type(error).__name__.startswith("CPLE_")):
            raise
        cause = str(error.__cause__ or error).rstrip(".")
        raise HsiRvmError(f"{name}: {cause[:300]}. {remedy}") from error


def open_dataset(path: object, mode: str = "r", **options: Any) -> Any:
    """A raster without georeferencing is ordinary here."""
    with without_warnings(category=NotGeoreferencedWarning):
        return rasterio.open(path, mode, **options)


def block_extent(dataset: Any, band: int, row: int, col: int) -> range:
    """The bytes of a TIFF that hold one tile or strip; none if it was never written."""
    start = int(dataset.get_tag_item(f"BLOCK_OFFSET_{col}_{row}", "TIFF", band) or 0)
    size = int(dataset.get_tag_item(f"BLOCK_SIZE_{col}_{row}", "TIFF", band) or 0)
    return range(start, start + size)


def our_tags(tags: Mapping[str, str]) -> dict[str, str]:
    """The tags that this package wrote, whichever way the format spells their keys."""
    ours = {}
    for key, value in tags.items():
        spelt = key.upper().replace(" ", "_")
        if spelt.startswith(OUR_TAG):
            ours[spelt.removeprefix(OUR_TAG).lower()] = value
    return ours
