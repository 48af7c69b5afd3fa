"""Sensor products and laboratory scans as they are delivered."""

import pickle
import shutil
import zipfile
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import h5py
import numpy as np
import pytest
import rasterio
from scenes import PINES, read_raster, write_envi
from scipy.io import netcdf_file

from hsi_rvm import HsiRvmError, classify, open_cube, train
from hsi_rvm.io.cubes.formats import open_raster
from scripts.common import sample_files
from scripts.common.sample_files import CRS, TRANSFORM, write_tiff

QUICK = {"validate": False, "reducer": {"components": 12, "landmarks": 32}}


@pytest.fixture(scope="module")
def pines():
    """A part of Indian Pines, a few labels, and the model that the plain array gives."""
    values = open_cube(PINES / "Indian_pines_corrected.mat").read((20, 80, 10, 60))[..., ::4] / 1e4
    truth = open_raster(PINES / "Indian_pines_gt.mat", labels=True).read((20, 80, 10, 60))[..., 0]
    centres = np.loadtxt(PINES / "wavelengths_nm.txt")[::4]
    common = np.isin(truth, [2, 6, 11, 12])
    labels = (truth * common * (np.random.default_rng(0).random(truth.shape) < 0.1)).astype("u1")
    model = train(open_cube(values, wavelengths=centres), labels, **QUICK).model
    plain = classify(values, model).classes
    return SimpleNamespace(values=values, centres=centres, labels=labels, model=model, map=plain)


def written(write, pines, cloud=None):
    cloud = np.zeros(pines.labels.shape, bool) if cloud is None else cloud
    return write(pines.values, pines.centres, cloud)


@pytest.mark.parametrize("write", sample_files.WRITERS)
def test_a_product_gives_the_plain_cubes_map_in_the_right_place(write, pines, run):
    path = written(write, pines)
    cube = pickle.loads(pickle.dumps(open_cube(path)))
    np.testing.assert_allclose(cube.read(), pines.values, atol=2e-5)
    np.testing.assert_allclose(cube.read((7, 31, 3, 40)), pines.values[7:31, 3:40], atol=2e-5)
    np.testing.assert_allclose(cube.wavelengths, pines.centres)
    np.testing.assert_allclose(cube.bands.fwhm, sample_files.WIDTH)
    assert cube.format in run("info", path).output
    train(path, write_tiff("labels.tif", pines.labels), output="run", **QUICK)
    classify(path, pines.model, "map.tif")
    assert (read_raster("map.tif") == pines.map).mean() > 0.999
    assert (read_raster("run/map.tif") == pines.map)[pines.labels > 0].mean() > 0.97
    for name in ("map.tif", "run/map.tif"):
        with rasterio.open(name) as dataset:
            assert (dataset.crs, dataset.transform) == (CRS, TRANSFORM)


@pytest.mark.parametrize("write", sample_files.CLOUDY)
def test_the_vendors_clouds_are_masked_and_counted(write, pines):
    cloud = np.zeros(pines.labels.shape, bool)
    cloud[30:40, 5:25] = True
    path = written(write, pines, cloud)
    result = classify(path, pines.model, max_novelty=np.inf)
    assert np.array_equal(result.classes == 0, cloud)
    assert result.summary.cloud_pixels == 200
    assert classify(path, pines.model, keep_clouds=True, max_novelty=np.inf).classes.all()


def test_other_levels_and_layouts_are_refused_by_name(pines, refused):
    clear = np.zeros(pines.labels.shape, bool)
    refused(
        ["info", sample_files.enmap(pines.values, pines.centres, clear, "L1B")], "EnMAP L1B", "L2A"
    )
    with h5py.File(path := written(sample_files.prisma, pines), "a") as file:
        del file.attrs["Epsg_Code"]
    refused(["info", path], "PRISMA L2D in an unknown layout")
    with h5py.File(path, "a") as file:
        file.move("HDFEOS/SWATHS/PRS_L2D_HCO", "HDFEOS/SWATHS/PRS_L1_HCO")
    refused(["info", path], "PRISMA L1", "L2D")


def test_a_real_neon_tile(shared):
    cube = open_cube(path := shared / "products/neon/ex.h5")
    with h5py.File(path) as file:
        (site,) = file.values()
        stored = site["Reflectance/Reflectance_Data"][:]
        centres = site["Reflectance/Metadata/Spectral_Data/Wavelength"][:]
        place = np.ravel(site["Reflectance/Metadata/Coordinate_System/Map_Info"][()])[0].split(b",")
    np.testing.assert_allclose(cube.read(), np.where(stored == -9999, np.nan, stored / 1e4), 1e-6)
    np.testing.assert_allclose(cube.wavelengths, centres, 1e-6)
    assert (cube.grid.transform.c, cube.grid.transform.f) == (float(place[3]), float(place[4]))
    assert cube.grid.crs.is_projected


def test_a_real_emit_mask_and_lookup_table(shared):
    """The mask file is real. The reflectance is made up, in a copy of it."""
    mask = next((shared / "products/emit").glob("*.nc"))
    shutil.copyfile(mask, mask.name)
    with h5py.File(shutil.copyfile(mask, mask.name.replace("MASK", "RFL")), "a") as file:
        flags, x, y = (file[key][:] for key in ("mask", "location/glt_x", "location/glt_y"))
        swath = np.random.default_rng(0).random((*flags.shape[:2], 3), "f4")
        del file["mask"], file["sensor_band_parameters"]
        file["reflectance"], path, place = swath, file.filename, file.attrs["geotransform"]
    expected = np.where(((x > 0) & (y > 0))[..., None], swath[y - 1, x - 1], np.nan)
    np.testing.assert_array_equal(open_cube(path, keep_clouds=True).read(), expected)
    expected[(flags[y - 1, x - 1, :2] > 0).any(axis=2)] = np.nan
    np.testing.assert_array_equal(open_cube(path).read(), expected)
    assert open_cube(path).grid.transform.to_gdal() == tuple(place)
    with pytest.raises(HsiRvmError, match="EMIT mask"):
        open_cube(mask)


@pytest.mark.parametrize("level", ["L1C", "L2A"])
def test_real_enmap_metadata(shared, level):
    """The samples' spectral images are empty files, so one is made up."""
    path = shared / f"products/enmap/enmap_{level}_gtif_qualification.zip"
    with pytest.raises(HsiRvmError, match="missing or empty"):
        open_cube(path)
    with zipfile.ZipFile(path) as archive:
        name = next(each for each in archive.namelist() if each.endswith("METADATA.XML"))
        Path("METADATA.XML").write_bytes(archive.read(name))
    bands = ElementTree.parse("METADATA.XML").findall("specific/bandCharacterisation/bandID")
    centres, gains, offsets = (
        np.array([float(band.findtext(key)) for band in bands])
        for key in ("wavelengthCenterOfBand", "GainOfBand", "OffsetOfBand")
    )
    stored = np.random.default_rng(0).integers(1, 5000, (4, 5, len(bands)), "i2")
    cube = open_cube(write_tiff("SPECTRAL_IMAGE.TIF", stored))
    np.testing.assert_allclose(cube.read(), stored * gains + offsets, 1e-6)
    np.testing.assert_allclose(cube.wavelengths, centres)


def test_a_real_lab_scan_with_its_references(shared):
    paths = [shared / f"products/lab_specim/{name}.nc" for name in ("capture", "white", "black")]
    arrays = []
    for path in paths:
        with netcdf_file(path, mmap=False) as file:
            arrays += [v[:].astype(float) for v in file.variables.values() if len(v.shape) == 3]
    scan, white, dark = arrays[0], arrays[1].mean(axis=0), arrays[2].mean(axis=0)
    expected = (scan - dark) / np.where(white > dark, white - dark, np.nan)
    found = open_cube(paths[0], white=paths[1], dark=paths[2]).read()
    np.testing.assert_allclose(found, expected, 1e-5, 1e-6)


def test_a_capture_folder_is_referenced_column_by_column(pines, run):
    rng, shape = np.random.default_rng(0), pines.values.shape[1:]
    dark, lamp = rng.uniform(50, 90, shape), rng.uniform(2000, 4000, shape)
    Path("scan/capture").mkdir(parents=True)
    scans = {"": dark + lamp * pines.values, "WHITEREF_": [dark + lamp] * 3, "DARKREF_": [dark] * 3}
    for prefix, array in scans.items():
        write_envi(f"scan/capture/{prefix}leaf.raw", np.array(array, "f4"), interleave="bil")
    for path in ("scan", "scan/capture", "scan/capture/leaf.hdr", "scan/capture/leaf.raw"):
        np.testing.assert_allclose(
            open_cube(path).read((0, 60, 9, 30)), pines.values[:, 9:30], 1e-4
        )
    assert (classify("scan", pines.model).classes == pines.map).mean() > 0.999
    for old, new in (("WHITEREF_leaf", "white"), ("DARKREF_leaf", "dark")):
        for ending in (".hdr", ".raw"):
            shutil.move(f"scan/capture/{old}{ending}", new + ending)
    write_tiff("labels.tif", pines.labels, crs=None, transform=None)
    references = "--white", "white.hdr", "--dark", "dark.hdr"
    run("train", "scan/capture/leaf.hdr", "--labels", "labels.tif", *references, "--no-validate")
    assert classify(pines.values, "run").summary.verdict == "familiar"
