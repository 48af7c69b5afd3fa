"""Outputs that appear whole or not at all."""

import hashlib
import os
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.qgis.writing import is_ours

TIFF_SUFFIXES = (".tif", ".tiff")
ENVI_SUFFIXES = (".hdr", ".img", ".dat", ".bsq", ".envi")


def files_of(path: Path) -> list[Path]:
    """Every file that writing this output may make. The one that marks it finished is last."""
    if path.suffix.lower() in ENVI_SUFFIXES:
        data = path.with_suffix(".img") if path.suffix.lower() == ".hdr" else path
        header = path if path.suffix.lower() == ".hdr" else path.with_suffix(".hdr")
        return [Path(f"{data}.aux.xml"), data, header]
    return [Path(f"{path}.aux.xml"), Path(f"{path}.ovr"), path]


def own_style(path: Path) -> list[Path]:
    """The QGIS style beside a raster, unless it is the user's."""
    takes_style = path.suffix.lower() in (*TIFF_SUFFIXES, *ENVI_SUFFIXES)
    style = path.with_suffix(".qml")
    return [style] if takes_style and (is_ours(style) or not style.exists()) else []


def check_outputs(paths: Sequence[Path], inputs: Iterable[Path], overwrite: bool) -> None:
    """Refuse, before any work is done, what could not or should not be written."""
    files = [file for path in paths for file in files_of(path)]
    sources = [source for source in inputs if source.exists()]
    claims = Counter(file.resolve() for file in files)
    for file in reversed(files):
        if claims[file.resolve()] > 1:
            raise HsiRvmError(f"Two outputs would both be written to {file}. Rename one.")
        if file.exists() and any(file.samefile(source) for source in sources):
            raise HsiRvmError(f"{file} is an input, and is never replaced. Choose another output.")
        if file.is_dir():
            raise HsiRvmError(f"{file} is a folder. Choose another name for the output.")
        if file.exists() and not overwrite and file.suffix not in (".xml", ".ovr"):
            raise HsiRvmError(f"{file} exists. Add --overwrite, or choose another output.")
        folder = _existing_folder(file)
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise HsiRvmError(f"{folder} is not a folder that you can write to. Choose another.")


def replaced_files(paths: Iterable[Path]) -> list[Path]:
    """All that goes when these outputs are replaced, each once: two may share a style."""
    files = [file for path in paths for file in (*own_style(path), *files_of(path))]
    return list(dict.fromkeys(files))


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Keep other runs on this machine out of a folder, for as long as this process lives."""
    from filelock import FileLock, Timeout

    key = hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()[:24]
    lock = FileLock(Path(tempfile.gettempdir(), f"hsi-rvm-{key}.lock"), mode=0o666)
    try:
        claim = lock.acquire(blocking=False)
    except Timeout as error:
        raise HsiRvmError(
            f"Another run is writing to {folder}. Wait for it, or choose another output."
        ) from error
    with claim:
        yield


def _existing_folder(path: Path) -> Path:
    return next(folder for folder in path.absolute().parents if folder.exists())


@contextmanager
def staged(paths: Sequence[Path]) -> Iterator[list[Path]]:
    """Yield temporary paths, and move what was written there into place if all went well.

    Drafts lie in a hidden folder on the same disk, so a kill leaves nothing that looks finished.
    """
    folders: dict[Path, Path] = {}
    try:
        for path in paths:
            if path.parent not in folders:
                made = tempfile.mkdtemp(".partial", ".hsi-rvm-", _existing_folder(path))
                folders[path.parent] = Path(made)
        drafts = [folders[path.parent] / path.name for path in paths]
        yield drafts
        for folder in folders.values():
            for draft in folder.iterdir():
                with draft.open("rb+") as file:
                    os.fsync(file.fileno())
        for final in replaced_files(paths):
            final.parent.mkdir(parents=True, exist_ok=True)
            written = folders[final.parent] / final.name
            if written.exists():
                written.replace(final)
            else:  # an old sidecar would describe the old file
                final.unlink(missing_ok=True)
    except OSError as error:
        raise HsiRvmError(
            f"Could not write {paths[0]}: {error.strerror or error}. "
            "Check the free space and your permissions."
        ) from error
    finally:
        for folder in folders.values():
            shutil.rmtree(folder, ignore_errors=True)
