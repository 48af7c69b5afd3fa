"""From features, targets and groups to a fitted head: the stages in order."""

from typing import Any

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.config import Config, Reducer
from hsi_rvm.learn.kernels import typical_distance
from hsi_rvm.learn.machine import Machine
from hsi_rvm.learn.multiclass import probabilities
from hsi_rvm.model.blend import Blend
from hsi_rvm.model.class_head import ClassHead
from hsi_rvm.model.expert import Expert, View
from hsi_rvm.pipeline import defaults, views
from hsi_rvm.pipeline.blending import fit_blend
from hsi_rvm.pipeline.calibration import calibrated
from hsi_rvm.pipeline.distillation import StudentFit, distil, labels_alone
from hsi_rvm.pipeline.fitted import Fitted
from hsi_rvm.pipeline.held_out import Pupil, held_out_trials
from hsi_rvm.pipeline.regression import fit_plain_values, fit_values
from hsi_rvm.pipeline.selection import select
from hsi_rvm.pipeline.space import FeatureSpace
from hsi_rvm.pipeline.teacher import Teacher
from hsi_rvm.pipeline.training_set import TrainingSet


class _Fit:
    def __init__(
        self, space: FeatureSpace, training: TrainingSet, config: Config, jobs: int | None
    ) -> None:
        self.space, self.training, self.config, self.jobs = space, training, config, jobs
        self.rng = np.random.default_rng(config.seed)
        self.rows = training.validation_rows(defaults.VALIDATION_ROWS, self.rng)
        self.features = training.table.take(self.rows).features
        self.metric = views.Metric()
        self.chosen: dict[str, Any] = {}

    def pupil(self, view: View, teacher: dict[str, Any], bases: int) -> Pupil:
        distance = typical_distance(view.on_rows(self.features))
        bases = max(bases, defaults.BASES_PER_CLASS * len(self.training.ids))
        return Pupil.of(
            view, Teacher.of(teacher, self.config, distance), bases, self.training, self.rng
        )

    def pupils(self) -> list[Pupil]:
        """The spectral expert's, and the context expert's if there is one."""
        space, training = self.space, self.training
        view, teacher = View(0, len(space.kinds)), defaults.SPECTRAL_TEACHER
        if self.config.whitening.method != "none" or space.layers:
            self.metric, power, ridge = select(space, training, self.config, self.rng, self.jobs)
            self.chosen |= self.metric.as_dict() | {
                "kernel_power": round(power, 3),
                "ridge": round(ridge, 3),
            }
            fields = len(np.unique(training.fields[self.rows]))
            view = views.spectral_view(
                space, self.features, training.classes[self.rows], fields, self.metric
            )
            teacher = teacher | {"power": power, "ridge": ridge}
        spectral = self.pupil(view, teacher, defaults.SPECTRAL_BASES)
        pupils = [spectral.with_radius(training, self.rows)]
        if space.mix:
            view = views.context_view(space, self.features, self.metric)
            pupils.append(self.pupil(view, defaults.CONTEXT_TEACHER, defaults.CONTEXT_BASES))
        return pupils

    def expert(self, pupil: Pupil, blended: bool) -> tuple[Expert, Machine]:
        training, config, view = self.training, self.config, pupil.view
        inputs, unlabelled = (
            training.table.viewed(view.on_rows),
            training.unlabelled_inputs(view, self.rng),
        )
        data, bases = labels_alone(training, inputs), None
        if config.teacher.enabled or blended:
            teacher = pupil.teacher.fit(
                inputs,
                training.membership(),
                training.fields,
                unlabelled[: len(training.unlabelled)],  # not those that are made up
                self.rng,
                self.jobs,
            )
            if config.teacher.enabled:
                data, bases = distil(teacher, view, training, unlabelled, self.rng), pupil.bases
        student = StudentFit(config, self.rng, self.jobs).classifier(data, inputs[self.rows], bases)
        if blended:
            some = np.concatenate([unlabelled[:1000], inputs[self.rows[::10]]])
            student = student.softened_like(teacher, some, config.rvm.multi_class)
        return Expert(view, student.reducer, student.outputs, pupil.prototypes), student.machine

    def head(
        self, pupils: list[Pupil], smoothing: tuple[tuple[int, ...], ...], trust: float = 1.0
    ) -> Fitted:
        config, classes = self.config, len(self.training.ids)
        blended = len(pupils) > 1 or config.calibration.enabled
        experts, machines = zip(*(self.expert(pupil, blended) for pupil in pupils), strict=True)
        blend = Blend(np.zeros(1), np.ones((1, 1)))
        if blended:
            trials = held_out_trials(pupils, bool(smoothing), self.training, self.rows)
            with_own = config.context.vote is not True or not smoothing
            blend = fit_blend(trials, len(pupils) > 1, with_own)
            if config.calibration.enabled:
                blend = calibrated(blend, trials, self._class_shares(experts[0]), trust)
        if len(pupils) > 1:
            self.chosen["blend"] = blend.weights.round(2).tolist()
        head = ClassHead(classes, config.rvm.multi_class, experts, smoothing, blend)
        return Fitted(head, list(machines), self.metric, self.chosen)

    def _class_shares(self, expert: Expert) -> Array:
        pixels = np.concatenate([self.training.unlabelled, self.features[::10]])
        outputs = expert.outputs(expert.view(pixels.T))
        found = probabilities(outputs, len(self.training.ids), self.config.rvm.multi_class)
        return np.asarray(found.mean(axis=1))


def fit_head(
    space: FeatureSpace, training: TrainingSet, config: Config, jobs: int | None
) -> Fitted:
    """A head from these samples. It sees no other label, and touches no file."""
    if training.resampled and (
        plain := fit_fallback(space, training, views.Metric(), config, jobs)
    ):
        return plain
    if training.outputs:
        return fit_values(space, training, config, jobs)
    fit = _Fit(space, training, config, jobs)
    return fit.head(
        fit.pupils(), space.smoothing, defaults.FALLBACK_TRUST if training.borrowed else 1.0
    )


def fit_fallback(
    space: FeatureSpace,
    training: TrainingSet,
    metric: views.Metric,
    config: Config,
    jobs: int | None,
) -> Fitted | None:
    """A smooth expert on a few plain principal components, which other sensors disturb least."""
    if "plain" not in space.kinds:
        return None
    reducer = Reducer(components=16, landmarks=64)
    plain = Config(seed=config.seed, fractions=config.fractions, reducer=reducer)
    if training.outputs:
        return fit_plain_values(space, training, metric, plain, jobs)
    fit = _Fit(space, training, plain, jobs)
    view = views.plain_view(space, fit.features, metric)
    pupil = fit.pupil(view, defaults.PLAIN_TEACHER, defaults.PLAIN_BASES)
    pupil = pupil.with_radius(training, fit.rows, defaults.FALLBACK_TOLERANCE)
    return fit.head([pupil], (), defaults.FALLBACK_TRUST)
