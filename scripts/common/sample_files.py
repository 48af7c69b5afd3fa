"""Writers of GeoTIFFs, and of sensor products to their documented layouts. The tests use them too.

A product is written from reflectance (rows, cols, bands).
"""

import shutil
from pathlib import Path

import h5py
import numpy as np
import rasterio.crs
from affine import Affine

CRS = "EPSG:32633"
TRANSFORM = Affine(30, 0, 360000, 0, -30, 5800000)
WKT = rasterio.crs.CRS.from_string(CRS).to_wkt()
WIDTH = 9.5


def write_tiff(path, array, wavelengths=None, **profile):
    planes = np.atleast_3d(array).transpose(2, 0, 1)
    count, height, width = planes.shape
    profile = {"driver": "GTiff", "crs": CRS, "transform": TRANSFORM} | profile
    with rasterio.open(
        path, "w", count=count, height=height, width=width, dtype=planes.dtype, **profile
    ) as dataset:
        dataset.write(planes)
        for band, centre in enumerate([] if wavelengths is None else wavelengths, 1):
            dataset.update_tags(band, wavelength=centre)
    return path


def _stored(values):
    return np.rint(values * 1e4).astype("i2")


def _band_elements(tag, keys, centres):
    rows = ((centre, WIDTH, 1e-4, 0) for centre in centres)
    cells = ("".join(f"<{k}>{v}</{k}>" for k, v in zip(keys, row, strict=True)) for row in rows)
    return "".join(f"<{tag}>{each}</{tag}>" for each in cells)


def _dlr(stem, level, bands, values):
    folder = Path(stem)
    folder.mkdir()
    (folder / f"{stem}-METADATA.XML").write_text(
        f"<level_X><base><level>{level}</level></base><specific><backgroundValue>0"
        f"</backgroundValue><bandCharacterisation>{bands}</bandCharacterisation></specific></level_X>"
    )
    write_tiff(folder / f"{stem}-SPECTRAL_IMAGE.TIF", _stored(values))
    return folder


def enmap(values, centres, cloud, level="L2A"):
    keys = "wavelengthCenterOfBand", "FWHMOfBand", "GainOfBand", "OffsetOfBand"
    folder = _dlr(f"ENMAP01-____{level}", level, _band_elements("bandID", keys, centres), values)
    write_tiff(folder / f"{folder}-QL_QUALITY_CLOUD.TIF", cloud.astype("u1"))
    return folder


def enmap_l1c(values, centres, cloud):
    return enmap(values, centres, cloud, "L1C") / "ENMAP01-____L1C-METADATA.XML"


def enmap_zip(values, centres, cloud):
    return shutil.make_archive("product", "zip", ".", enmap(values, centres, cloud))


def desis(values, centres, cloud):
    keys = "wavelengthCenterOfBand", "wavelengthWidthOfBand", "gainOfBand", "offsetOfBand"
    folder = _dlr("DESIS-HSI-L2A-DT1", "L2A", _band_elements("band", keys, centres), values)
    quality = np.zeros((*cloud.shape, 10), "u1")
    quality[..., 1], quality[..., 5], quality[..., 8] = 1, cloud, 40
    write_tiff(folder / f"{folder}-QL_QUALITY-2.tif", quality)
    return folder / f"{folder}-SPECTRAL_IMAGE.TIF"


def emit(values, centres, cloud):
    """The swath is the map turned by a quarter."""
    rows, cols = np.indices(cloud.shape)
    names = ["Cloud flag", "Cirrus flag", "Water flag", "AOD550", "Aggregate Flag"]
    mask = np.dstack([cloud, 0 * cloud, rows < 9, 0.2 + 0 * cloud, cloud | (rows < 9)])
    for kind, key, array in (("MASK", "mask", mask), ("RFL", "reflectance", values)):
        with h5py.File(path := f"EMIT_L2A_{kind}_001.nc", "w") as file:
            file[key] = np.rot90(array).astype("f4")
            file["location/glt_x"] = (rows + 1).astype("i4")
            file["location/glt_y"] = (cloud.shape[1] - cols).astype("i4")
            file.attrs.update(geotransform=TRANSFORM.to_gdal(), spatial_ref=WKT)
            group = file.create_group("sensor_band_parameters")
            if kind == "MASK":
                group["mask_bands"] = names
            else:
                group["wavelengths"], group["fwhm"] = centres, np.full(len(centres), WIDTH)
    return path


def prisma(values, centres, cloud):
    with h5py.File(path := "PRS_L2D_STD.he5", "w") as file:
        fields = file.create_group("HDFEOS/SWATHS/PRS_L2D_HCO/Data Fields")
        for name, own, top in (("Vnir", centres < 950, 1.0), ("Swir", centres >= 950, 1.3)):
            # The bands descend, after one that is unused.
            part = np.dstack([0 * values[..., 0], values[..., own][..., ::-1]])
            stored = np.rint(part / top * 65535).astype("u2")
            fields[f"{name.upper()}_Cube"] = stored.swapaxes(1, 2)
            file.attrs[f"List_Cw_{name}"] = np.append(0, centres[own][::-1])
            file.attrs[f"List_Fwhm_{name}"] = np.append(0, np.full(own.sum(), WIDTH))
            file.attrs.update({f"L2Scale{name}Min": 0.0, f"L2Scale{name}Max": top})
        file.attrs["Epsg_Code"] = 32633
        file.attrs["Product_ULcorner_easting"] = TRANSFORM.c + 15
        file.attrs["Product_ULcorner_northing"] = TRANSFORM.f - 15
    return path


def neon(values, centres, cloud):
    with h5py.File(path := "NEON_reflectance.h5", "w") as file:
        group = file.create_group("SITE/Reflectance")
        data = group.create_dataset("Reflectance_Data", data=_stored(values))
        data.attrs.update(Scale_Factor=[10000.0], Data_Ignore_Value=-9999.0, Interleave="BSQ")
        group["Metadata/Spectral_Data/Wavelength"] = centres
        group["Metadata/Spectral_Data/FWHM"] = np.full(len(centres), WIDTH)
        group["Metadata/Coordinate_System/EPSG Code"] = "32633"
        group["Metadata/Coordinate_System/Map_Info"] = (
            f"UTM, 1.0, 1.0, {TRANSFORM.c}, {TRANSFORM.f}, 30, 30, 33, N, WGS-84, units=Meters, 0"
        )
    return path


def tanager(values, centres, cloud):
    right, bottom = TRANSFORM.c + 30 * cloud.shape[1], TRANSFORM.f - 30 * cloud.shape[0]
    with h5py.File(path := "tanager_ortho_sr.h5", "w") as file:
        fields = file.create_group("HDFEOS/GRIDS/HYP/Data Fields")
        fields["surface_reflectance"] = values.transpose(2, 0, 1).astype("f4")
        fields["surface_reflectance"].attrs.update(
            wavelengths=centres, fwhm=np.full(len(centres), WIDTH)
        )
        fields["beta_cloud_mask"] = cloud.astype("u1")
        fields["nodata_pixels"] = np.zeros(cloud.shape, "u1")
        file["HDFEOS/GRIDS/HYP"].attrs["epsg_code"] = 32633
        file["HDFEOS INFORMATION/StructMetadata.0"] = (
            f"GROUP=GRID_1\n\tUpperLeftPointMtrs=({TRANSFORM.c},{TRANSFORM.f})\n"
            f"\tLowerRightMtrs=({right},{bottom})\n"
        )
    return path


def aviris(values, centres, cloud):
    with h5py.File(path := "AV3_RFL_ORT.nc", "w") as file:
        group = file.create_group("reflectance")
        group["reflectance"] = values.transpose(2, 0, 1).astype("f4")
        group["reflectance"].attrs["_FillValue"] = np.float32(-9999)
        group["wavelength"], group["fwhm"] = centres, np.full(len(centres), WIDTH)
        file["transverse_mercator"] = 0
        file["transverse_mercator"].attrs.update(
            spatial_ref=WKT, GeoTransform=" ".join(map(str, TRANSFORM.to_gdal()))
        )
    return path


CLOUDY = [enmap, enmap_l1c, enmap_zip, desis, emit, tanager]
WRITERS = [*CLOUDY, prisma, neon, aviris]
