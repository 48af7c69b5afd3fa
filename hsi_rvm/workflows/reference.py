"""The reference labels of a finished map, and how they were come by."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from hsi_rvm.assess.groups import grouped
from hsi_rvm.assess.pairing import unpaired
from hsi_rvm.config import Config
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.labels.class_map import ClassMap
from hsi_rvm.io.labels.cover import combine_classes
from hsi_rvm.io.labels.formats import read_files
from hsi_rvm.io.labels.labels import LabelFile, LabelRequest, Labels
from hsi_rvm.io.labels.registry import ClassRegistry
from hsi_rvm.io.labels.strata import read_strata
from hsi_rvm.io.sources import Source
from hsi_rvm.legend import Legend
from hsi_rvm.workflows.sampling_design import Sampling, sampling_of

PAIRING_REMEDY = (
    "Pair them with --rename OLD=NEW, where OLD is a name or an id, or give --match-ids."
)
_TRAINED_IT = "the labels that trained this map, so the figures are too good for any other pixel"


@dataclass(frozen=True, eq=False)
class Reference:
    labels: Labels  # in independent groups
    stated: Legend  # the names that the file itself gives
    sampling: Sampling
    training: Labels | None
    trained_the_map: bool

    @property
    def files(self) -> list[Path]:
        return [*self.labels.files, *(self.training.files if self.training else ())]


def _by_id_alone(file: LabelFile) -> LabelFile:
    if any(stated.id is None for stated in file.classes.values()):
        raise HsiRvmError(
            f"{file.name} gives no class ids to match. Choose a field of ids with --label-field."
        )
    unnamed = {key: stated._replace(name=None) for key, stated in file.classes.items()}
    return replace(file, classes=unnamed)


def _stated_legend(file: LabelFile) -> Legend:
    names = {}
    for key, stated in file.classes.items():
        if stated.name:
            names[key if stated.id is None else stated.id] = stated.name
    return Legend(names)


def _paired(
    class_map: ClassMap, file: LabelFile, registry: ClassRegistry, config: Config
) -> Labels:
    labels = combine_classes([file], registry, config.min_cover)
    labels.require_some("labels")
    ids = np.unique(labels.samples.target)
    if _stated_legend(file).names and not np.isin(ids, class_map.legend.ids).any():
        cause = f"{class_map.raster.name} has no class of any name that the labels give"
        raise unpaired(class_map.legend, labels.legend.completed(ids), cause, PAIRING_REMEDY)
    return labels


def read_reference(
    source: Source,
    train_labels: Source | None,
    class_map: ClassMap,
    registry: ClassRegistry,
    config: Config,
    group_field: str | None,
    match_ids: bool,
) -> Reference:
    raster = class_map.raster
    request = LabelRequest(
        config.label_field, named_ids=config.named_ids | set(class_map.legend.ids)
    )
    (file,) = read_files(
        [source], raster, replace(request, group_field=group_field, by_strata=True)
    )
    strata = read_strata(file.fields, file.name)
    labels = _paired(class_map, _by_id_alone(file) if match_ids else file, registry, config)
    if match_ids:
        labels = replace(labels, paired_by_id=False)  # the user has vouched for the ids

    sampling = Sampling("given labels, which may include training pixels")
    training = None
    if train_labels is not None:
        files = read_files([train_labels], raster, request)
        training = combine_classes(files, ClassRegistry(Legend()), config.min_cover)
        trained = np.isin(labels.samples.keys, training.samples.keys)
        labels = labels.without(trained, "training pixels")
        sampling = Sampling("given test labels")
    if strata:
        in_no_stratum = labels.samples.group >= 0
        labels = labels.without(in_no_stratum, "points that `sample` did not draw")
        sampling = sampling_of(labels.samples, strata, file.skipped["features outside the cube"])
    labels.require_some("labels")

    trained_the_map = training is None and file.digest in raster.tags.get("labels", "").split()
    if trained_the_map:
        sampling = sampling._replace(protocol=_TRAINED_IT)
    samples = labels.samples
    # The points of a random sample are independent, however near they lie.
    samples = replace(samples, group=np.arange(len(samples))) if strata else grouped(samples)
    labels = replace(labels, samples=samples)
    return Reference(labels, _stated_legend(file), sampling, training, trained_the_map)
