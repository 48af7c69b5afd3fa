"""A new model on each of its run's scenes."""

from hsi_rvm.dataset.examples import Examples
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.model.matched import AS_TRAINED, MatchedModel
from hsi_rvm.model.matcher import MatchedTable
from hsi_rvm.model.model import Model
from hsi_rvm.model.scenes import ImageScene
from hsi_rvm.workflows.train.inputs import Inputs

Matched = MatchedModel | MatchedTable


def match_scenes(inputs: Inputs, examples: Examples, model: Model) -> list[Matched]:
    """The scenes that trained it, and then those that only test, as `classify` would meet them."""
    matched: list[Matched] = []
    for scene in examples.scenes.scenes[: len(inputs.training_sources)]:
        if isinstance(scene, ImageScene):
            matched.append(MatchedModel(model.predictor, scene))
        else:
            matched.append(MatchedTable(model.predictor, scene, AS_TRAINED))
    # A test of a scene that the model does not recognise is a poor figure, and no fault.
    matcher = model.matcher(gain=None, align=inputs.task.config.align, force=True)
    for source in inputs.test_sources:
        if isinstance(source, Cube):
            matched.append(matcher.to_cube(source))
        else:
            matched.append(matcher.to_table(source))
    return matched
