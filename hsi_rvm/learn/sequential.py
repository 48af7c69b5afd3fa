"""The sequential solver of Tipping and Faul (2003), with many actions on each approximation.

A round finds the mode, scores every candidate once, and shortlists the promising ones. It then
holds the Gaussian approximation and adds, deletes and re-estimates within the shortlist by
rank-one updates. With C = B^-1 + Phi A^-1 Phi^T, the statistics are S = Phi^T C^-1 Phi
("sparsity") and Q = Phi^T C^-1 t ("quality"). `variance` is 1 / alpha: 0 for a basis left out.
"""

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.compute.jit import compiled
from hsi_rvm.learn.problem import (
    BIAS,
    Problem,
    Solution,
    SolverOptions,
    Start,
    State,
    gather_columns,
)
from hsi_rvm.learn.screening import Ranking, ranking

# These three are for small models, and grow with the number of bases.
_SHORTLIST = 32
_ACTIONS = 150  # in one round
_ADDITIONS = 6  # in one round; more would outrun the approximation
_PATIENCE = 3  # rounds without better evidence
_WAVES = (48, 64, 64)  # bases put in by each round of `_seed`
_BROAD = 5e-3  # the seeds' alpha, for a basis whose values vary by about 1
_LEAST_VARIANCE = 1e-12


@compiled
def shortlist(ratio: Array, homes: Array, active: Array) -> Array:
    """The active bases, then the best of each stretch of candidates.

    The best few overall would be near copies of each other.
    """
    parts = max(_SHORTLIST, len(active) // 2)
    chosen, count = np.empty(len(active) + parts, np.int64), len(active)
    for m in range(len(active)):
        chosen[m], ratio[active[m]] = active[m], 0
    for part in range(parts):
        best = 0.5
        for j in range(part * len(ratio) // parts, (part + 1) * len(ratio) // parts):
            if homes[j] >= 0 and ratio[j] > best:
                best, chosen[count] = ratio[j], j
        count += best > 0.5
    return chosen[:count]


@compiled
def statistics(
    columns: Array, slope: Array, curvature: Array, root: Array, alpha: Array, mean: Array
) -> tuple[Array, Array]:
    """S and Q for `columns` (bases, rows), of which the first len(alpha) are active.

    For active bases the identities S = A - A Sigma A and Q = A w avoid a cancellation.
    """
    size = len(alpha)
    sparsity, quality = np.zeros((len(columns), len(columns))), np.dot(columns, slope)
    whitened = np.zeros((size, len(columns)))
    if len(columns) > size:
        weighted = columns[size:].copy()
        for j in range(len(weighted)):
            for n in range(len(curvature)):
                weighted[j, n] *= curvature[n]
        across = np.dot(columns, weighted.T)
        inside = np.dot(root, across[:size])
        for j in range(len(weighted)):
            for m in range(size):
                whitened[m, size + j] = inside[m, j]
            for k in range(size, len(columns)):
                sparsity[k, size + j] = across[k, j]
    for m in range(size):
        quality[m], sparsity[m, m] = alpha[m] * mean[m], alpha[m]
        for j in range(size):
            whitened[m, j] = -root[m, j] * alpha[j]
    explained = np.dot(whitened.T, whitened)
    for i in range(len(columns)):
        for j in range(len(columns)):
            sparsity[i, j] -= explained[i, j]
    return sparsity, quality


@compiled
def best_variance(sparsity: float, quality: float, variance: float) -> tuple[float, float]:
    """One basis's best variance, (q^2 - s) / s^2 or 0, and the gain in log evidence from it."""
    outside = max(1 - variance * sparsity, 1e-14)
    s, q = sparsity / outside, quality / outside
    best = (q * q - s) / (s * s) if s > 0 and q * q > s else 0.0
    if best == variance or s <= 0:
        return variance, 0.0
    new, old = 1 + best * s, 1 + variance * s
    return best, (q * q * (best - variance) / (new * old) - np.log(new / old)) / 2


@compiled
def set_variance(sparsity: Array, quality: Array, variance: Array, i: int, value: float) -> None:
    """Add, delete or re-estimate basis i: each changes C by a multiple of phi_i phi_i^T."""
    change = value - variance[i]
    kappa = change / max(1 + change * sparsity[i, i], 1e-14)
    column, quality_i = sparsity[i].copy(), quality[i]
    for j in range(len(column)):
        factor = kappa * column[j]
        quality[j] -= factor * quality_i
        for k in range(len(column)):
            sparsity[j, k] -= factor * column[k]
    variance[i] = value


@compiled
def act(sparsity: Array, quality: Array, variance: Array, tol: float) -> float:
    """Take the best action again and again, and return the gain. The first basis stays in."""
    total, additions = 0.0, 0
    for _ in range(max(_ACTIONS, 3 * len(variance))):
        chosen, top, target = -1, tol, 0.0
        for i in range(len(variance)):
            if variance[i] == 0 and additions >= max(_ADDITIONS, len(variance) // 8):
                continue
            value, gain = best_variance(sparsity[i, i], quality[i], variance[i])
            if i == BIAS:
                value = max(value, _LEAST_VARIANCE)
            elif value == 0 and variance[i] > 0:
                gain = max(gain, 2 * tol)  # a useless basis goes, however little it costs
            if gain > top:
                chosen, top, target = i, gain, value
        if chosen < 0:
            break
        additions += variance[chosen] == 0
        set_variance(sparsity, quality, variance, chosen, target)
        total += top
    return total


def _propose(problem: Problem, rank: Ranking, state: State, tol: float) -> tuple[Start, float]:
    """One round's actions: the new bases, and the gain that the approximation promises."""
    chosen = shortlist(rank(state), problem.homes, state.active)
    columns = gather_columns(problem.design, problem.rows, chosen)
    sparsity, quality = statistics(
        columns, state.slope, state.curvature, state.root, state.alpha, state.mean
    )
    variance = np.zeros(len(chosen))
    variance[: len(state.alpha)] = 1 / state.alpha
    gain = act(sparsity, quality, variance, tol)
    if not (np.isfinite(gain) and np.abs(variance).max() < 1e100 and np.abs(quality).max() < 1e100):
        return Start(state.active, state.alpha, state.mean), 0.0  # rounding overtook the updates
    kept = variance > 0
    return Start(chosen[kept], 1 / variance[kept], (variance * quality)[kept]), gain


def _seed(problem: Problem, rank: Ranking, tol: float) -> State:
    """Start from waves of bases under a broad prior, drawn where the residuals are large.

    A wide kernel needs pairs of bases with large, opposite weights. Neither helps alone, so
    adding one at a time from an empty model stops early, at lower evidence and accuracy.
    """
    rng = np.random.default_rng(0)
    broad = _BROAD / len(problem.design)
    start = Start(np.array([BIAS]), np.array([broad]), np.zeros(1))
    state = problem.state(start, problem.first_beta)
    minority = min(problem.targets.sum(), len(problem.rows) - problem.targets.sum())
    most = max(_WAVES) if problem.regression else 8 + int(3 * minority)
    for wave, size in enumerate(_WAVES):
        if wave:
            start, _ = _propose(problem, rank, state, 10 * tol)
        residual = np.where(problem.homes >= 0, np.abs(state.slope)[problem.homes], 0)
        residual[start.active] = 0
        drawn = np.argsort(-residual / rng.exponential(size=len(residual)))[: min(size, most)]
        drawn = drawn[residual[drawn] > 0]
        alpha = np.append(start.alpha.clip(max=broad), np.full(len(drawn), broad))
        mean = np.append(start.mean, np.zeros(len(drawn)))
        state = problem.state(Start(np.append(start.active, drawn), alpha, mean), state.beta)
    return state


def solve(problem: Problem, options: SolverOptions, start: Start | None) -> Solution:
    """Repeat rounds until no action gains `tol` or the true evidence stalls; keep the best."""
    rank = ranking(problem)
    if start is None:
        state = _seed(problem, rank, options.tol)
    else:
        state = problem.state(start, problem.first_beta)
    best, stalled = state._replace(evidence=-np.inf), 0  # the start is not sparse yet
    progress = options.tol * max(10, len(problem.rows) / 10)  # evidence grows with the rows
    for iteration in range(1, options.max_iter + 1):
        before = state.evidence
        proposal, gain = _propose(problem, rank, state, options.tol)
        state = problem.state(proposal, state.beta)
        if problem.regression:
            state = problem.state(proposal, problem.next_beta(state, options))
        stalled = 0 if state.evidence > best.evidence + progress else stalled + 1
        if state.evidence > best.evidence:
            best = state
        if stalled >= _PATIENCE or gain + abs(state.evidence - before) < options.tol:
            return Solution.of(best, iteration, converged=True)
    return Solution.of(best, options.max_iter, converged=False)
