"""Points to label, as a file for a GIS and as a page."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from hsi_rvm import limits
from hsi_rvm.arrays import Array
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.grid import Grid
from hsi_rvm.io.outputs.points import SUFFIXES, point_columns, write_points
from hsi_rvm.io.outputs.staging import check_outputs, staged
from hsi_rvm.io.sources import FilePath
from hsi_rvm.workflows.chips import render_chips


@dataclass(frozen=True)
class PointFiles:
    points: Path | None
    page: Path | None

    @classmethod
    def checked(
        cls,
        output: FilePath | None,
        page: FilePath | None,
        count: int,
        inputs: Sequence[Path],
        overwrite: bool,
    ) -> "PointFiles":
        files = cls(Path(output) if output else None, Path(page) if page else None)
        for path, endings in ((files.points, SUFFIXES), (files.page, (".html", ".htm"))):
            if path and path.suffix.lower() not in endings:
                raise HsiRvmError(f"{path}: the ending must be {' or '.join(endings)}.")
        if page:
            remedy = "Ask for fewer, or leave out --page."
            limits.check(count, limits.CHIPS, "Points on a page", remedy)
        check_outputs(files.paths, inputs, overwrite)
        return files

    @property
    def paths(self) -> list[Path]:
        return [path for path in (self.page, self.points) if path]

    def write(
        self,
        table: dict[str, Array],
        part: str,
        grid: Grid,
        cube: Cube | None,
        names: Sequence[str],
    ) -> None:
        """`part` names the points in a GeoPackage. The page offers the classes `names`."""
        with staged(self.paths) as drafts:
            if self.page and cube:
                page = render_chips(cube, point_columns(grid, table), names)
                drafts[0].write_text(page, encoding="utf-8")
            if self.points:
                write_points(drafts[-1], grid, table, part)
