"""MacKay's re-estimation: start with every basis and prune (Tipping, 2001)."""

import numpy as np

from hsi_rvm.learn.problem import BIAS, Problem, Solution, SolverOptions, Start

_FIRST_ALPHA = 1e-2  # for a basis whose values are about 1
_MAX_ALPHA = 1e12
_UNDETERMINED = 1e-3  # of the largest gamma: such a weight is set by its prior alone


def solve(problem: Problem, options: SolverOptions, start: Start | None) -> Solution:
    active = np.union1d([BIAS], np.flatnonzero(problem.homes >= 0))
    alpha = np.full(len(problem.homes), _FIRST_ALPHA / problem.all_rows)
    mean = np.zeros(len(problem.homes))
    if start is not None:
        alpha[start.active] = start.alpha
        mean[start.active] = start.mean
    state = problem.state(Start(active, alpha[active], mean[active]), problem.first_beta)
    a, b = options.hyperprior
    for iteration in range(1, options.max_iter + 1):
        gamma = state.well_determined
        rate = b * problem.norms[state.active] ** 2  # the prior is on the unscaled weights
        alpha = (np.maximum(gamma, 1e-12) + 2 * a) / np.maximum(state.mean**2 + 2 * rate, 1e-100)
        fading = (gamma < _UNDETERMINED * gamma.max()) & (alpha > state.alpha)
        keep = ~(fading | (alpha > _MAX_ALPHA)) | (state.active == BIAS)
        alpha = alpha.clip(max=_MAX_ALPHA)
        beta = problem.next_beta(state, options)
        moves = np.abs(np.log(alpha / state.alpha))[1:]
        steady = moves.max(initial=0) < 10 * options.tol and np.isclose(beta, state.beta, 1e-2)
        state = problem.state(Start(state.active[keep], alpha[keep], state.mean[keep]), beta)
        if steady and keep.all():
            return Solution.of(state, iteration, converged=True)
    return Solution.of(state, options.max_iter, converged=False)
