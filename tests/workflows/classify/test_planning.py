"""Blocks cover the cube, fit the memory and join without seams."""

import numpy as np
import pytest
from scenes import make_scene

from hsi_rvm import HsiRvmError, classify, open_cube
from hsi_rvm.io.cubes.tiling import tile
from hsi_rvm.model.canvas import Cutoffs
from hsi_rvm.workflows.classify.job import Job, map_block
from hsi_rvm.workflows.classify.planning import plan_blocks


def job_for(model, cube, *extras):
    return Job(model.match(cube), ("classes", *extras), Cutoffs(3))


@pytest.mark.parametrize("size", [(37, 1000), (100, 64), (1000, 129)])
def test_blocks_join_without_seams(model, large, size):
    cube = open_cube(large)
    job, whole = (
        job_for(model, cube, "probabilities"),
        classify(cube, model, probabilities=True, jobs=1),
    )
    for block in tile(cube, *size):
        window, products, *_ = map_block(job, block)
        np.testing.assert_array_equal(products["classes"][0], whole.classes[window.slices])
        found = products["probabilities"].transpose(1, 2, 0)
        np.testing.assert_allclose(found, whole.probabilities[window.slices], atol=1e-5)


def test_plans_cover_the_cube_and_respect_memory(model):
    cube = open_cube(np.broadcast_to(make_scene(1, 1).cube, (9000, 7000, 24)))
    job = Job(model.match(cube, force=True, gain=1), ("classes", "probabilities"), Cutoffs(3))
    (roomy, many), (tight, few) = plan_blocks(job, 16, 8000), plan_blocks(job, 16, 400)
    assert many == 16 > few and len(tight) > len(roomy)
    assert {sum(np.prod(block.shape) for block in blocks) for blocks in (roomy, tight)} == {
        63_000_000
    }
    with pytest.raises(HsiRvmError, match="too little"):
        plan_blocks(job, 1, 100)
