"""The reference labels of a finished map, and how they were come by."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from hsi_rvm.assess.footprint import Footprint, place_codes
from hsi_rvm.assess.groups import grouped
from hsi_rvm.assess.mapped import MappedAreas
from hsi_rvm.assess.pairing import unpaired
from hsi_rvm.config import Config
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.labels.class_map import ClassMap
from hsi_rvm.io.labels.cover import combine_classes, combine_points
from hsi_rvm.io.labels.formats import read_files
from hsi_rvm.io.labels.labels import LabelFile, LabelRequest, Labels
from hsi_rvm.io.labels.registry import ClassRegistry
from hsi_rvm.io.labels.strata import Strata, has_strata, read_strata
from hsi_rvm.io.sources import Source
from hsi_rvm.legend import Legend
from hsi_rvm.samples import Samples
from hsi_rvm.workflows.sampling_design import Sampling, check_answers, sampling_of

PAIRING_REMEDY = (
    "Pair them with --rename OLD=NEW, where OLD is a name or an id, or give --match-ids."
)


@dataclass(frozen=True, eq=False)
class Reference:
    labels: Labels
    stated: Legend  # the names that the files themselves give
    strata: Strata | None  # if they are the points of `sample`, which are then their groups
    training: Labels | None  # as the user gave them
    trained_share: float  # of the labels, by the map's own record

    @property
    def files(self) -> list[Path]:
        return [*self.labels.files, *(self.training.files if self.training else ())]

    @property
    def in_groups(self) -> Samples:
        """The points of a random sample are independent, however near they lie."""
        samples = self.labels.samples
        return replace(samples, group=np.arange(len(samples))) if self.strata else grouped(samples)

    def sampling(self, mapped: MappedAreas) -> Sampling:
        sampling = Sampling("given labels, which may include training pixels")
        if self.strata:
            lost = self.labels.skipped["features outside the cube"]
            sampling = sampling_of(self.labels.samples, self.strata, lost, mapped)
        elif self.training:
            sampling = Sampling("given test labels")
        if not self.trained_share:
            return sampling
        part = "all" if self.trained_share == 1 else f"about {self.trained_share:.0%}"
        labels = sampling.protocol if self.strata else "given labels"
        flattered = "trained this map, so the figures are too good for any other pixel"
        return sampling._replace(protocol=f"{labels}; {part} of them {flattered}")


def _by_id_alone(file: LabelFile) -> LabelFile:
    if any(stated.id is None for stated in file.classes.values()):
        raise HsiRvmError(
            f"{file.name} gives no class ids to match. Choose a field of ids with --label-field."
        )
    unnamed = {key: stated._replace(name=None) for key, stated in file.classes.items()}
    return replace(file, classes=unnamed)


def _stated_legend(files: Sequence[LabelFile]) -> Legend:
    names = {}
    for file in files:
        for key, stated in file.classes.items():
            if stated.name:
                names[key if stated.id is None else stated.id] = stated.name
    return Legend(names)


def _paired(
    class_map: ClassMap, files: Sequence[LabelFile], registry: ClassRegistry, config: Config
) -> Labels:
    if all(has_strata(file.fields) for file in files):
        labels = combine_points(files, registry)
    else:
        labels = combine_classes(files, registry, config.min_cover)
    labels.require_some("labels")
    ids = np.unique(labels.samples.target)
    if _stated_legend(files).names and not np.isin(ids, class_map.legend.ids).any():
        cause = f"{class_map.raster.name} has no class of any name that the labels give"
        raise unpaired(class_map.legend, labels.legend.completed(ids), cause, PAIRING_REMEDY)
    return labels


def _trained_share(raster: Cube, files: Sequence[LabelFile], labels: Labels) -> float:
    """By place. The map of a model that kept no footprint still knows the very files."""
    footprint = Footprint.parsed(raster.tags.get("footprint", ""))
    if footprint:
        codes = place_codes(labels.samples, raster.grid, raster.tags.get("signature", ""))
        return footprint.share_of(codes)
    digests = raster.tags.get("labels", "").split()
    trained = [file.samples.keys for file in files if file.digest in digests]
    return float(np.isin(labels.samples.keys, np.concatenate(trained)).mean()) if trained else 0.0


def read_reference(
    sources: Sequence[Source],
    train_labels: Sequence[Source],
    class_map: ClassMap,
    registry: ClassRegistry,
    config: Config,
    group_field: str | None,
    match_ids: bool,
) -> Reference:
    """The config's own group field is that of the training labels, which these may lack."""
    raster = class_map.raster
    request = LabelRequest(
        config.label_field, named_ids=config.named_ids | set(class_map.legend.ids)
    )
    with_groups = replace(
        request,
        group_field=group_field or config.group_field,
        groups_required=group_field is not None,
        by_strata=True,
        zero_may_be_class=0 in class_map.own,
    )
    files = read_files(sources, raster, with_groups)
    strata = read_strata(files)
    paired = list(map(_by_id_alone, files)) if match_ids else files
    labels = _paired(class_map, paired, registry, config)
    if match_ids:
        labels = replace(labels, paired_by_id=False)  # the user has vouched for the ids

    training = None
    if train_labels:
        training_files = read_files(train_labels, raster, request)
        training = combine_classes(training_files, ClassRegistry(Legend()), config.min_cover)
        trained = np.isin(labels.samples.keys, training.samples.keys)
        labels = labels.without(trained, "training pixels")
    if strata:
        in_no_stratum = ~np.isin(labels.samples.group, strata.groups)
        labels = labels.without(in_no_stratum, "points that `sample` did not draw")
        vouched_for = [*config.rename.values(), *config.legend.names.values()]
        check_answers(labels, class_map.legend, vouched_for)
    labels.require_some("labels")
    trained_share = _trained_share(raster, files, labels)
    if strata and trained_share <= 0.5:  # a random sample has its fair share of them
        trained_share = 0.0
    return Reference(labels, _stated_legend(files), strata, training, trained_share)
