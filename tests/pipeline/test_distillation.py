"""An RVM that learns from a teacher."""

import numpy as np
import pytest
from fits import fit_of, spectra_of
from scipy.special import softmax

from hsi_rvm import defaults
from hsi_rvm.learn.multiclass import probabilities
from hsi_rvm.pipeline.distillation import distil, fit_classifier, softened_like
from hsi_rvm.pipeline.expert_plan import ExpertPlan
from hsi_rvm.pipeline.teacher import Teacher
from hsi_rvm.pipeline.views import Metric, spectral_view


def test_a_few_vectors_give_the_teachers_answers_and_its_confidence():
    rng = np.random.default_rng(0)
    classes = np.arange(300) % 3
    fit = fit_of(spectra_of(classes) + rng.normal(0, 1.2, (300, 30)), classes)
    view = spectral_view(fit.space, fit.features, classes, 300, Metric())
    plan = ExpertPlan.of(fit, view, Teacher.of(defaults.SPECTRAL_EXPERT, fit.config.teacher))
    labelled = view.on_rows(fit.features)
    membership = fit.training.membership()
    teacher = plan.teacher.fit(labelled, membership, np.arange(300), labelled[:0], rng, 1)
    unlabelled, unseen = np.split(fit.training.unlabelled_inputs(view, rng), [2500])

    data = distil(fit, plan, teacher, unlabelled)
    np.testing.assert_allclose(data.targets.sum(axis=1), 1, rtol=1e-5)
    expert, machine = fit_classifier(fit, plan, data, labelled)
    assert max(len(rvm.vectors) for rvm in machine.rvms) < len(data.inputs) / 10

    expert = softened_like(teacher, expert, unlabelled, "ovr")
    ours = probabilities(expert.scores(unseen.T), 3, "ovr").T
    theirs = softmax(defaults.SHARPNESS * teacher.on_rows(unseen), axis=1)
    assert np.mean(ours.argmax(axis=1) == theirs.argmax(axis=1)) > 0.95
    assert ours.max(axis=1).mean() == pytest.approx(theirs.max(axis=1).mean(), abs=0.02)
