"""xarray arrays as cubes. xarray itself is never imported."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any

from hsi_rvm.io.cubes.conventions import choose_variable, find_axes, variable_cube
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.cubes.variables import Variable


@dataclass(frozen=True, eq=False)
class _Held:
    array: Any  # an xarray.Variable, which loads only what is sliced from it

    def open(self) -> AbstractContextManager[Any]:
        return nullcontext(self.array)


def _variable(key: object, array: Any) -> Variable:
    # Scaling that is still among the attributes has not been applied. That in `encoding` has.
    attributes = {"grid_mapping": array.encoding.get("grid_mapping", "")}
    attributes |= {str(name).lower(): value for name, value in array.attrs.items()}
    chunks = tuple(sizes[0] for sizes in array.chunks) if array.chunks else None
    dimensions = tuple(str(name).lower() for name in array.dims)
    return Variable(
        str(key),
        array.shape,
        array.dtype,
        dimensions,
        attributes,
        _Held(array),
        chunks,
        bool(chunks),
    )


def _image(key: object, array: Any) -> Variable:
    numbers = array.astype("u1") if array.dtype == bool else array
    return _variable(key, numbers.variable)


def xarray_cube(source: Any, labels: bool | None, bands: int | None) -> Cube:
    """A DataArray, or a Dataset with one array that fits. Its rows keep their order."""
    arrays = source.data_vars if hasattr(source, "data_vars") else {source.name or "array": source}
    images = {str(key): _image(key, each) for key, each in arrays.items()}
    coordinates = {str(key): _variable(key, each.variable) for key, each in source.coords.items()}
    others = images | coordinates
    name = f"the xarray {type(source).__name__}"
    chosen = choose_variable(images, None, labels, name)
    axes = find_axes(chosen, others, name, bands)
    return variable_cube(chosen, others, axes, name, "xarray", north_up=False)
