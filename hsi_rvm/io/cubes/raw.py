"""Pixels that lie in a file as one plain array, read by position."""

import gzip
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from io import RawIOBase
from math import prod
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Any

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.cubes.spectral_data import Strip
from hsi_rvm.io.grid import Window

AXES = {"bsq": (1, 2, 0), "bil": (0, 2, 1), "bip": (0, 1, 2)}  # to (rows, cols, bands)
_KEPT_UNPACKED = 4
_UNPACKING = Lock()


@cache
def _unpacked_files() -> dict[tuple[object, ...], "TemporaryDirectory[str]"]:
    return {}


def _unpack(path: Path, member: str | None, most: float) -> "TemporaryDirectory[str]":
    folder = TemporaryDirectory(prefix="hsi-rvm-")
    try:
        packed = zipfile.Path(path, member).open("rb") if member else gzip.open(path)  # noqa: SIM115
        with packed as source, Path(folder.name, "data").open("wb") as target:
            while target.tell() <= most and (piece := source.read(2**22)):
                target.write(piece)
    except (EOFError, gzip.BadGzipFile, zipfile.BadZipFile, zlib.error) as error:
        folder.cleanup()
        kind = "zip" if member else "gzip"
        raise HsiRvmError(f"{path} is not whole {kind} data ({error}). Copy it again.") from error
    return folder


def unpacked(path: Path, member: str | None = None, most: float = np.inf) -> Path:
    """A gzip file or a zip's member, which has no random access. Each process unpacks it once."""
    key = path, member, path.stat().st_mtime_ns
    kept = _unpacked_files()  # in order of last use
    with _UNPACKING:
        folder = kept.pop(key) if key in kept else _unpack(path, member, most)
        kept[key] = folder
        if len(kept) > _KEPT_UNPACKED:
            oldest = next(iter(kept))
            kept.pop(oldest).cleanup()
        return Path(folder.name, "data")


@dataclass(frozen=True)
class RawReader:
    path: Path
    shape: tuple[int, int, int]
    dtype: "np.dtype[Any]"
    interleave: str
    offset: int
    gzipped: bool = False

    def plain_file(self) -> Path:
        if not self.gzipped:
            return self.path
        return unpacked(self.path, most=self.offset + prod(self.shape) * 8)

    def strips(self, windows: Iterable[Window]) -> Iterator[Strip]:
        with self.plain_file().open("rb", buffering=0) as file:
            for window in windows:
                # Whole lines are fewer reads, and are worth it unless most of each is not wanted.
                wide = 2 * window.shape[1] >= self.shape[1]
                read = window._replace(left=0, right=self.shape[1]) if wide else window
                yield Strip(self._read(file, read)[window.within(read)])

    def _read(self, file: RawIOBase, window: Window) -> Array:
        file_axes = np.argsort(AXES[self.interleave]).tolist()

        def in_file_order(*values: int) -> list[int]:
            return [values[axis] for axis in file_axes]

        wanted = in_file_order(*window.shape, self.shape[2])
        corner = in_file_order(window.top, window.left, 0)
        starts = _run_starts(in_file_order(*self.shape), corner, wanted)
        stored = np.empty(wanted, self.dtype)
        data = stored.reshape(-1).view(np.uint8).data
        length = stored.nbytes // len(starts)
        for number, start in enumerate(starts):
            file.seek(self.offset + start * self.dtype.itemsize)
            unread = data[number * length : (number + 1) * length]
            while unread:
                count = file.readinto(unread)
                if not count:
                    raise HsiRvmError(f"{self.path} was cut short while it was being read.")
                unread = unread[count:]
        return stored.transpose(AXES[self.interleave])


def _run_starts(whole: list[int], first: list[int], wanted: list[int]) -> list[int]:
    """Where each unbroken run of a box begins, among the values of an array of shape `whole`.

    The box has its corner at `first`, and the shape `wanted`.
    """
    strides = [whole[1] * whole[2], whole[2], 1]
    starts = [sum(at * stride for at, stride in zip(first, strides, strict=True))]
    # A run ends with the last axis that is not read whole. Each step along one before it is a run.
    last_cut = max((axis for axis in (1, 2) if wanted[axis] < whole[axis]), default=0)
    for axis in range(last_cut):
        steps = range(0, wanted[axis] * strides[axis], strides[axis])
        starts = [start + step for start in starts for step in steps]
    return starts
