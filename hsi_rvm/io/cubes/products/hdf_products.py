"""The products that come as one HDF5 or netCDF file."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from affine import Affine
from rasterio.crs import CRS

from hsi_rvm.arrays import Array
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.cubes.bands import Bands
from hsi_rvm.io.cubes.conventions import choose_variable, find_axes
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.cubes.hdf5 import Container, read_container
from hsi_rvm.io.cubes.products.parts import Flags, LookedUp, Stacked, not_read
from hsi_rvm.io.cubes.raw import AXES
from hsi_rvm.io.cubes.variables import Variable, text
from hsi_rvm.io.grid import Grid

_EMIT_CLOUDS = ("cloud flag", "cirrus flag")  # the aggregate flag would take water too
_EMIT_STRIP = 48  # rows of the map; taller strips take longer runs from the swath
_PRISMA_PIXEL = 30


def _epsg(code: Any) -> CRS:
    """From a number, or text such as "EPSG:32633"."""
    _, _, number = text(code).rpartition(":")
    return CRS.from_epsg(int(float(number)))


def _number(attribute: Any) -> float:
    return float(np.ravel(attribute)[0])


def _on_lookup_grid(file: Container, swath: Cube) -> Cube:
    rows = file.cube(file.variables["location/glt_y"], (0, 1))
    cols = file.cube(file.variables["location/glt_x"], (0, 1))
    root = file.groups[""]
    transform = Affine.from_gdal(*np.ravel(root["geotransform"]).astype(float))
    grid = Grid(*rows.grid.shape, CRS.from_wkt(text(root["spatial_ref"])), transform)
    reader = LookedUp(swath, rows, cols)
    return replace(swath, grid=grid, reader=reader, chunk=(_EMIT_STRIP, _EMIT_STRIP))


def _emit(file: Container, variable: Variable) -> Cube:
    swath = file.cube(variable, AXES["bip"])
    cube = _on_lookup_grid(file, replace(swath, nodata=-9999))
    beside = file.path.with_name(re.sub("_RFL_", "_MASK_", file.path.name, flags=re.IGNORECASE))
    if beside == file.path or not beside.is_file():
        return cube
    masks = read_container(beside)
    names = masks.variables["sensor_band_parameters/mask_bands"].values()
    flags = masks.cube(masks.variables["mask"], AXES["bip"])
    if flags.grid.shape != swath.grid.shape:
        raise HsiRvmError(
            f"{beside} is not the size of {file.path}. Give the mask of the same granule."
        )
    bands = [number for number, name in enumerate(names) if text(name).lower() in _EMIT_CLOUDS]
    clouds = Flags.over(cube, [(_on_lookup_grid(file, flags), bands)])
    return replace(cube, clouds=clouds, files=(*cube.files, beside))


def _prisma_bands(root: Mapping[str, Any], detector: str, count: int) -> Array:
    """(4, bands): a detector's gains, offsets, centres and widths."""
    low = _number(root[f"l2scale{detector}min"])
    high = _number(root[f"l2scale{detector}max"])
    bands = np.empty((4, count))
    bands[0] = (high - low) / 65535
    bands[1] = low
    bands[2] = np.ravel(root[f"list_cw_{detector}"])
    bands[3] = np.ravel(root[f"list_fwhm_{detector}"])
    return bands


def _prisma(file: Container, variable: Variable) -> Cube:
    root = file.groups[""]
    vnir = file.cube(variable, AXES["bil"])
    swir = file.cube(file.variables[variable.key.replace("VNIR", "SWIR")], AXES["bil"])
    vnir_bands = _prisma_bands(root, "vnir", vnir.bands.count)
    swir_bands = _prisma_bands(root, "swir", swir.bands.count)
    gains, offsets, centres, fwhm = np.hstack([vnir_bands, swir_bands])
    ascending = np.argsort(centres, kind="stable")
    kept = ascending[centres[ascending] > 0]
    # The corner is given as a pixel's centre.
    left = _number(root["product_ulcorner_easting"]) - _PRISMA_PIXEL / 2
    top = _number(root["product_ulcorner_northing"]) + _PRISMA_PIXEL / 2
    transform = Affine(_PRISMA_PIXEL, 0, left, 0, -_PRISMA_PIXEL, top)
    return replace(
        vnir,
        grid=Grid(*vnir.grid.shape, _epsg(root["epsg_code"]), transform),
        bands=Bands(gains, offsets, centres > 0, centres, fwhm).take(kept),
        reader=Stacked([vnir, swir], kept),
    )


def _neon_transform(map_info: str) -> Affine:
    """From text in the form of an ENVI header's 'map info'."""
    items = map_info.split(",")
    col, row, x, y, width, height = map(float, items[1:7])
    turn = re.fullmatch(r"\s*(?:rotation\s*=)?\s*(-?[0-9.]+)\s*", items[-1])
    degrees = float(turn[1]) if turn and len(items) > 10 else 0
    return (
        Affine.translation(x, y)
        @ Affine.rotation(degrees)
        @ Affine.scale(width, -height)
        @ Affine.translation(1 - col, 1 - row)
    )


def _neon(file: Container, variable: Variable) -> Cube:
    cube = file.cube(variable, AXES["bip"])
    divisor = variable.number("scale_factor") or 1
    bands = replace(cube.bands, gains=np.full(cube.bands.count, 1 / divisor))
    for number in (1, 2):
        absorbed = file.groups[variable.group].get(f"band_window_{number}_nanometers")
        if absorbed is not None and bands.wavelengths is not None:
            centres = bands.wavelengths
            within = (centres >= np.min(absorbed)) & (centres <= np.max(absorbed))
            bands = replace(bands, good=bands.good & ~within)
    place = f"{variable.group}/Metadata/Coordinate_System"
    if f"{place}/Map_Info" not in file.variables:
        return replace(cube, bands=bands)
    transform = _neon_transform(text(file.variables[f"{place}/Map_Info"].values()))
    crs = _epsg(file.variables[f"{place}/EPSG Code"].values())
    return replace(cube, bands=bands, grid=Grid(*cube.grid.shape, crs, transform))


def _tanager(file: Container, variable: Variable) -> Cube:
    cube = file.cube(variable, AXES["bsq"])
    structure = text(file.variables["HDFEOS INFORMATION/StructMetadata.0"].values())

    def corner(name: str) -> tuple[float, float]:
        x, y = re.findall(rf"{name}\s*=\s*\(([^,]+),([^)]+)\)", structure)[0]
        return float(x), float(y)

    def flags(*names: str) -> Flags | None:
        found = [file.variables.get(f"{variable.group}/{name}") for name in names]
        return Flags.over(cube, [(file.cube(each, (0, 1)), [0]) for each in found if each])

    left, top = corner("UpperLeftPointMtrs")
    right, bottom = corner("LowerRightMtrs")
    rows, cols = cube.grid.shape
    transform = Affine((right - left) / cols, 0, left, 0, (bottom - top) / rows, top)
    return replace(
        cube,
        grid=Grid(rows, cols, _epsg(file.groups["HDFEOS/GRIDS/HYP"]["epsg_code"]), transform),
        nodata=-9999,
        reader=replace(cube, mask=flags("nodata_pixels")),
        clouds=flags("beta_cloud_mask", "beta_cirrus_mask"),
    )


def _aviris(file: Container, variable: Variable) -> Cube:
    return file.cube(variable, AXES["bsq"])


class SensorProduct(NamedTuple):
    name: str
    dataset: str  # a pattern for the path of its main array
    read: Callable[[Container, Variable], Cube] | str  # or else the product to give in its place
    beside: str = ""  # another array that it must have


PRODUCTS = (
    SensorProduct("EMIT L2A", "reflectance", _emit, "location/glt_x"),
    SensorProduct("PRISMA L2D", "HDFEOS/SWATHS/PRS_L2D_HCO/Data Fields/VNIR_Cube", _prisma),
    SensorProduct("NEON", "[^/]+/Reflectance/Reflectance_Data", _neon),
    SensorProduct("Tanager", "HDFEOS/GRIDS/HYP/Data Fields/surface_reflectance", _tanager),
    SensorProduct("Tanager radiance", "HDFEOS/GRIDS/HYP/Data Fields/toa_radiance", _tanager),
    SensorProduct("AVIRIS netCDF", "reflectance/reflectance", _aviris),
    SensorProduct("an EMIT L1B product", "radiance|obs", "its L2A RFL file", "location/glt_x"),
    SensorProduct(
        "an EMIT mask or uncertainty file",
        "mask|reflectance_uncertainty",
        "the L2A RFL file",
        "location/glt_x",
    ),
    SensorProduct("a PRISMA L1 product", "HDFEOS/SWATHS/PRS_L1_.*", "its L2D product"),
    SensorProduct("a PRISMA L2B product", "HDFEOS/SWATHS/PRS_L2B_.*", "its L2D product"),
    SensorProduct("a PRISMA L2C product", "HDFEOS/SWATHS/PRS_L2C_.*", "its L2D product"),
    SensorProduct("a Tanager basic product", "HDFEOS/SWATHS/HYP/.*", "its ortho product"),
    SensorProduct("an AVIRIS radiance product", "radiance/radiance", "its RFL_ORT file"),
    SensorProduct("a PACE OCI swath", "geophysical_data/(rhos|Rrs)", "a copy on a map grid"),
)


def _product(file: Container, chosen: Variable | None) -> Cube | None:
    for product in PRODUCTS:
        candidates = [chosen] if chosen else file.variables.values()
        main = next((each for each in candidates if re.fullmatch(product.dataset, each.key)), None)
        if main is None or (product.beside and product.beside not in file.variables):
            continue
        if isinstance(product.read, str):
            if chosen:
                return None
            raise not_read(file.path, product.name, product.read)
        try:
            return replace(product.read(file, main), format=product.name)
        except HsiRvmError:
            raise
        except (LookupError, ValueError, TypeError) as error:
            raise HsiRvmError(
                f"{file.path} seems to be {product.name} in an unknown layout: {error!s:.120} is "
                "missing or unexpected. Convert it to GeoTIFF or ENVI."
            ) from error
    return None


def open_container(
    file: Container, wanted: str | None, labels: bool | None, bands: int | None
) -> Cube:
    """A known product, or else any array whose axes can be told."""
    name = str(file.path)
    chosen = None if wanted is None else choose_variable(file.variables, wanted, labels, name)
    if product := _product(file, chosen):
        return product
    chosen = chosen or choose_variable(file.variables, None, labels, name)
    return file.cube(chosen, find_axes(chosen, file.variables, name, bands))
