"""The kernel ridge teacher, against scikit-learn's."""

import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge

from hsi_rvm import defaults
from hsi_rvm.config import TeacherSettings
from hsi_rvm.defaults import Recipe
from hsi_rvm.pipeline.teacher import Teacher

RNG = np.random.default_rng(0)
X = RNG.normal(size=(120, 3))
TARGETS = np.eye(2)[(X[:, 0] * X[:, 1] > 0).astype(int)]
GROUPS = np.repeat(np.arange(14), [36, 36, *[4] * 12])
RECIPE = Recipe("rbf", gamma=2.0, ridge=0.3, bases=50)
NO_GUESSES = X[:0]


def fitted(teacher, unlabelled=NO_GUESSES):
    return teacher.fit(X, TARGETS, GROUPS, unlabelled, np.random.default_rng(0), jobs=1)


def margin(scores):
    return scores[:, 1] - scores[:, 0]


@pytest.mark.parametrize("by_group", [False, True])
def test_it_is_kernel_ridge_in_which_large_groups_may_count_for_less(by_group):
    teacher = Teacher.of(RECIPE._replace(by_group=by_group), TeacherSettings(), distance=2)
    discount = (36 / defaults.SMALL_GROUP) ** defaults.GROUP_DISCOUNT if by_group else 1
    weights = np.where(GROUPS < 2, 1 / discount, 1)
    ours = fitted(teacher)
    theirs = KernelRidge(alpha=0.3, kernel="rbf", gamma=0.5).fit(X, TARGETS - ours.bias, weights)
    np.testing.assert_allclose(ours.on_rows(X / 2), theirs.predict(X / 2) + ours.bias, atol=1e-3)


def test_the_users_settings_win():
    teacher = Teacher.of(RECIPE, TeacherSettings(gamma=5, ridge=0.01))
    assert (teacher.kernel.gamma, teacher.recipe.ridge) == (5, 0.01)


def test_its_own_guesses_make_it_surer_where_they_lie():
    unlabelled = RNG.normal(size=(400, 3))
    plain = Teacher.of(RECIPE, TeacherSettings())
    guessing = Teacher.of(RECIPE._replace(guess_ridge=0.5), TeacherSettings())
    before = margin(fitted(plain, unlabelled).on_rows(unlabelled))
    after = margin(fitted(guessing, unlabelled).on_rows(unlabelled))
    assert np.abs(after).mean() > 1.2 * np.abs(before).mean()
    assert np.mean((after > 0) == (before > 0)) > 0.9
