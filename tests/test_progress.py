"""A fit says how far it is, and stops when it is told to."""

import threading
from itertools import groupby
from pathlib import Path

import numpy as np
import pytest

from hsi_rvm import Cancelled, Dataset, classify, train


class SetAtLook(threading.Event):
    """An event that is set from the nth time that it is looked at."""

    def __init__(self, number):
        super().__init__()
        self.number = number
        self.looks = 0

    def is_set(self):
        self.looks += 1
        return self.looks >= self.number


def test_each_step_is_reported_in_order_and_only_advances(scene):
    reports = []
    train(scene.cube, scene.sparse, output="run", progress=lambda *each: reports.append(each))
    steps = [(name, [share for _, share in own]) for name, own in groupby(reports, lambda r: r[0])]
    assert [name for name, _ in steps][:3] == ["Reading", "Training", "Validating"]
    for _, shares in steps:
        assert shares == sorted(shares)
        assert 0 <= shares[0] <= shares[-1] <= 1
    assert len(dict(steps)["Training"]) > 3


@pytest.mark.parametrize("settings", [{}, {"fractions": True}], ids=["classes", "fractions"])
def test_a_cancelled_fit_leaves_no_file_and_a_usable_dataset(scene, settings):
    counter = SetAtLook(np.inf)
    settings = settings | {"validate": False}
    whole = train(scene.cube, scene.sparse, output="whole", cancel=counter, **settings)
    dataset = Dataset(scene.cube)
    for cube, share in [(dataset, 0), (dataset, 0.05), (dataset, 0.3), (scene.cube, 0.97)]:
        cancel = SetAtLook(int(share * counter.looks))
        with pytest.raises(Cancelled):
            train(cube, scene.sparse, output="run", cancel=cancel, **settings)
        assert [path.name for path in Path().iterdir()] == ["whole"]
    again = train(dataset, scene.sparse, **settings)
    maps = [run.model.match(scene.cube).predict() for run in (whole, again)]
    np.testing.assert_equal(*maps)


def test_a_cancelled_fit_spares_an_earlier_run_and_later_work(scene):
    train(scene.cube, scene.sparse, output="run", preset="paper")
    before = Path("run/model.npz").read_bytes()
    cancel = threading.Event()

    def cancel_at_the_report(step, _share):
        if step == "Writing the report":
            cancel.set()

    with pytest.raises(Cancelled):
        keywords = {"progress": cancel_at_the_report, "cancel": cancel}
        train(scene.cube, scene.sparse, output="run", overwrite=True, validate=False, **keywords)
    assert Path("run/model.npz").read_bytes() == before
    assert classify(scene.cube, "run/model.npz").classes.shape == scene.truth.shape
