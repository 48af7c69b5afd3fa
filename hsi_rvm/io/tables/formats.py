"""Which files and arrays hold a table of spectra, and which module reads each."""

from pathlib import Path

import numpy as np

from hsi_rvm.io.sources import Source, is_from
from hsi_rvm.io.tables.csv_spectra import open_csv_spectra
from hsi_rvm.io.tables.envi_library import is_envi_library, open_envi_library
from hsi_rvm.io.tables.table import SpectraTable

CSV_SUFFIXES = (".csv", ".tsv")
_ENMAP_BOX_SUFFIXES = (".gpkg", ".geojson")


def is_samples(source: Source) -> bool:
    """Whether it is a 2-D array, which can be read as (samples, bands)."""
    in_memory = isinstance(source, np.ndarray | list) or is_from("pandas", source)
    return in_memory and np.ndim(source) == 2


def may_be_table(path: Path) -> bool:
    """Whether the file would open as a table of spectra, if at all."""
    if path.suffix.lower() in _ENMAP_BOX_SUFFIXES:
        from hsi_rvm.io.vectors.files import part_names  # pyogrio is slow to import

        return bool(part_names(path))
    return path.suffix.lower() in CSV_SUFFIXES or is_envi_library(path)


def open_table(path: Path, part: str | None) -> SpectraTable | None:
    """The file's spectra, or None if it holds none."""
    if path.suffix.lower() in CSV_SUFFIXES:
        return open_csv_spectra(path)
    if path.suffix.lower() in _ENMAP_BOX_SUFFIXES:
        from hsi_rvm.io.tables.enmap_box import open_profiles  # pyogrio is slow to import

        return open_profiles(path, part)
    return open_envi_library(path) if is_envi_library(path) else None
