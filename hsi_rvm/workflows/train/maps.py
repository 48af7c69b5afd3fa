"""A run's own maps, and what its report shows of them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from hsi_rvm import limits
from hsi_rvm.dataset.examples import Examples
from hsi_rvm.io.outputs.product import Write
from hsi_rvm.model.canvas import Totals
from hsi_rvm.model.head import NOVELTY
from hsi_rvm.model.matched import MatchedModel
from hsi_rvm.model.model import Model
from hsi_rvm.model.scenes import TableScene
from hsi_rvm.progress import Progress, stop_if_cancelled
from hsi_rvm.report.overview import Overview, Spectra
from hsi_rvm.samples import Samples
from hsi_rvm.workflows.classify.mapping import Destinations, map_cube
from hsi_rvm.workflows.classify.provenance import MapSettings, origin_tags
from hsi_rvm.workflows.classify.workers import Resources
from hsi_rvm.workflows.preview import Preview, table_spectra
from hsi_rvm.workflows.train.matching import Matched
from hsi_rvm.workflows.train.validation import Validation


class Glimpse(NamedTuple):
    """What the report shows of the scenes."""

    totals: Totals  # of all the maps
    overview: Overview | None = None  # of the first scene, if that is an image
    spectra: Spectra | None = None


def map_name(scene: int) -> str:
    return f"map_{scene + 1}.tif" if scene else "map.tif"


def _free_megabytes(examples: Examples) -> int:
    """The labels' features are still held, and as much again from fitting them."""
    held = 2 * examples.training.table.store.nbytes // 2**20
    return limits.DEFAULT_MEGABYTES - min(held, limits.DEFAULT_MEGABYTES // 3)


def _table_spectra(examples: Examples) -> Spectra | None:
    """Of the first table that has labels."""
    for number, scene in enumerate(examples.scenes):
        labelled = examples.labels.samples.in_scene(number)
        if isinstance(scene, TableScene) and len(labelled):
            return table_spectra(scene.source, scene.match.bands, labelled)
    return None


def write_maps(
    paths: Sequence[Path],
    model: Model,
    scenes: Sequence[Matched],
    examples: Examples,
    validation: Validation,
    jobs: int | None,
    progress: Progress,
) -> Glimpse:
    """One pass over each image gives its map, its test pixels' results, and a glimpse of it."""
    resources = Resources(jobs, _free_megabytes(examples))

    def write(number: int, matched: MatchedModel, more_sinks: list[tuple[str, Write]]) -> Totals:
        predictor = matched.predictor
        files = {predictor.main_products[0].name: paths[number]}
        sinks = validation.sinks(number) + more_sinks
        destinations = Destinations(files, sinks, origin_tags(model, matched.cube, MapSettings()))
        totals = map_cube(matched, destinations, resources, progress, predictor.cutoffs())
        stop_if_cancelled()
        return totals

    totals = Totals()
    overview = None
    spectra = None
    for number, matched in enumerate(scenes):
        if not isinstance(matched, MatchedModel):
            continue
        if number > 0:
            totals += write(number, matched, [])
            continue
        scene = matched.scene
        overview = Overview(scene.grid, model.legend)
        preview = Preview(scene.source, scene.match.bands, examples.labels.samples.in_scene(0))
        shown = [*matched.predictor.main_products, NOVELTY]
        sinks = [(product.name, overview.sink(product)) for product in shown]
        watched = replace(matched, scene=replace(scene, source=preview.watched))
        totals += write(number, watched, sinks)
        overview.false_colour = preview.picture
        overview.labelled = examples.labels.samples
        if validation.protocol.test:
            overview.labelled = Samples.joined([overview.labelled, validation.protocol.test])
        spectra = preview.spectra()
    return Glimpse(totals, overview, spectra or _table_spectra(examples))
