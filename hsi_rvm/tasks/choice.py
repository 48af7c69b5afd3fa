"""Which task the settings, or else the labels, ask for."""

import logging

from hsi_rvm.config import Config
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.labels.formats import implied_target
from hsi_rvm.io.sources import Source
from hsi_rvm.io.tables.table import SpectraTable
from hsi_rvm.tasks.classes.task import Classes
from hsi_rvm.tasks.task import Task
from hsi_rvm.tasks.values.task import Fractions, Quantities

log = logging.getLogger(__name__)


def task_for(config: Config) -> Task:
    if config.fractions:
        return Fractions(config)
    return Quantities(config) if config.target else Classes(config)


def with_implied_target(config: Config, labels: Source, onto: Cube | SpectraTable) -> Config:
    """Labels that are plainly measurements are a quantity, even if the settings name none."""
    name = None if config.fractions or config.target else implied_target(labels, onto)
    if name is None:
        return config
    log.warning("The labels are not whole numbers, so they are taken as the quantity '%s'.", name)
    return config.model_copy(update={"target": [name]})
