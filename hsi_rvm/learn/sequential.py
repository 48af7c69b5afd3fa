"""The sequential solver of Tipping and Faul (2003), with many actions on each approximation.

A round finds the mode, scores the candidates, and shortlists the promising ones. It then
holds the Gaussian approximation and adds, deletes and re-estimates within the shortlist by
rank-one updates. With C = B^-1 + Phi A^-1 Phi^T, the statistics are S = Phi^T C^-1 Phi
("sparsity") and Q = Phi^T C^-1 t ("quality"). `variance` is 1 / alpha: 0 for a basis left out.
"""

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.compute.jit import compiled
from hsi_rvm.learn.problem import BIAS, Problem, Solution, SolverOptions, Start, State
from hsi_rvm.learn.screening import ranked

# These three are for small models, and grow with the number of bases.
_SHORTLIST = 32
_ACTIONS = 150  # in one round
_ADDITIONS = 6  # in one round; more would outrun the approximation
_PATIENCE = 3  # rounds without better evidence
_WAVES = (48, 64, 64)  # bases put in by each round of `_seed`
_BROAD = 5e-3  # the seeds' alpha, for a basis whose values vary by about 1
_LEAST_VARIANCE = 1e-12
# With few features, bases are near copies. Under a broader prior, rounding swamps their posterior.
_MOST_VARIANCE = 1e10


def shortlist(ratio: Array, homes: Array, active: Array) -> Array:
    """The active bases, then the best of each stretch of candidates.

    The best few overall would be near copies of each other.
    """
    ratio = np.where(homes >= 0, ratio, 0)
    ratio[active] = 0
    parts = max(_SHORTLIST, len(active) // 2)
    ends = np.arange(parts + 1) * len(ratio) // parts
    # (parts, longest), in which a shorter stretch repeats its last candidate
    stretches = np.minimum(ends[:-1, None] + np.arange(np.diff(ends).max()), ends[1:, None] - 1)
    leaders = stretches[np.arange(parts), ratio[stretches].argmax(axis=1)]
    best = np.unique(leaders.clip(0))
    return np.append(active, best[ratio[best] > 0.5])


def statistics(state: State, new: Array) -> tuple[Array, Array]:
    """S and Q for the active bases, and then for the `new` ones (bases, rows).

    For active bases the identities S = A - A Sigma A and Q = A w avoid a cancellation.
    """
    size = len(state.alpha)
    weighted = new * state.curvature
    whitened = np.hstack([-state.root * state.alpha, state.root @ (state.basis @ weighted.T)])
    sparsity = -(whitened.T @ whitened)
    sparsity[range(size), range(size)] += state.alpha
    sparsity[size:, size:] += new @ weighted.T
    return sparsity, np.append(state.alpha * state.mean, new @ state.slope)


def _act_in_numpy(
    sparsity: Array, quality: Array, variance: Array, tol: float, _column: Array
) -> float:
    total = 0.0
    additions = 0
    for _ in range(max(_ACTIONS, 3 * len(variance))):
        outside = np.maximum(1 - variance * sparsity.diagonal(), 1e-14)
        s = sparsity.diagonal() / outside
        q = quality / outside
        with np.errstate(all="ignore"):
            best = np.where(s > 0, np.maximum(q * q - s, 0) / (s * s), variance)
            new = 1 + best * s
            old = 1 + variance * s
            gains = np.where(
                s > 0, (q * q * (best - variance) / (new * old) - np.log(new / old)) / 2, 0
            )
        best[BIAS] = max(best[BIAS], _LEAST_VARIANCE)
        gains = np.where((best == 0) & (variance > 0), np.maximum(gains, 2 * tol), gains)
        gains[(variance == 0) & (additions >= max(_ADDITIONS, len(variance) // 8))] = 0
        i = np.nan_to_num(gains).argmax()
        if not gains[i] > tol:
            break
        column = sparsity[i].copy()
        change = best[i] - variance[i]
        factors = change / max(1 + change * column[i], 1e-14) * column
        quality -= factors * quality[i]
        sparsity -= np.outer(factors, column)
        total += gains[i]
        if variance[i] == 0:
            additions += 1
        variance[i] = best[i]
    return total


@compiled(_act_in_numpy)
def act(sparsity: Array, quality: Array, variance: Array, tol: float, column: Array) -> float:
    """Take the best action again and again, and return the gain. The first basis stays in."""
    total = 0.0
    additions = 0
    size = len(variance)
    for _ in range(max(_ACTIONS, 3 * size)):
        chosen = -1
        top = tol
        target = 0.0
        for i in range(size):
            outside = max(1 - variance[i] * sparsity[i, i], 1e-14)
            s = sparsity[i, i] / outside
            q = quality[i] / outside
            best = max(q * q - s, 0.0) / (s * s)  # the variance of most evidence
            closed = variance[i] == 0 and additions >= max(_ADDITIONS, size // 8)
            if closed or s <= 0 or best == variance[i]:
                continue
            new = 1 + best * s
            old = 1 + variance[i] * s
            gain = (q * q * (best - variance[i]) / (new * old) - np.log(new / old)) / 2
            if i == BIAS:
                best = max(best, _LEAST_VARIANCE)
            elif best == 0:
                gain = max(gain, 2 * tol)  # a useless basis goes, however little it costs
            if gain > top:
                chosen = i
                top = gain
                target = best
        if chosen < 0:
            break
        # To add, delete or re-estimate a basis changes C by a multiple of phi phi^T.
        change = target - variance[chosen]
        own_quality = quality[chosen]
        kappa = change / max(1 + change * sparsity[chosen, chosen], 1e-14)
        for j in range(size):
            column[j] = sparsity[chosen, j]
        for j in range(size):
            factor = kappa * column[j]
            quality[j] -= factor * own_quality
            for k in range(size):
                sparsity[j, k] -= factor * column[k]
        total += top
        if variance[chosen] == 0:
            additions += 1
        variance[chosen] = target
    return total


def _propose(problem: Problem, state: State, round_: int, tol: float) -> tuple[Start, float]:
    """One round's actions: the new bases, and the gain that the approximation promises."""
    chosen = shortlist(ranked(problem, state, round_), problem.homes, state.active)
    sparsity, quality = statistics(state, problem.design[chosen[len(state.active) :]])
    variance = np.zeros(len(chosen))
    variance[: len(state.alpha)] = 1 / state.alpha
    gain = act(sparsity, quality, variance, tol, np.empty(len(chosen)))
    if not (np.isfinite(gain) and np.abs(variance).max() < 1e100 and np.abs(quality).max() < 1e100):
        return Start(state.active, state.alpha, state.mean), 0.0  # rounding overtook the updates
    kept = variance > 0
    variance = variance.clip(max=_MOST_VARIANCE)
    return Start(chosen[kept], 1 / variance[kept], (variance * quality)[kept]), gain


def _seed(problem: Problem, tol: float) -> State:
    """Start from waves of bases under a broad prior, drawn where the residuals are large.

    A wide kernel needs pairs of bases with large, opposite weights. Neither helps alone, so
    adding one at a time from an empty model stops early, at lower evidence and accuracy.
    """
    rng = np.random.default_rng(0)
    broad = _BROAD / problem.all_rows
    start = Start(np.array([BIAS]), np.array([broad]), np.zeros(1))
    state = problem.state(start, problem.first_beta)
    minority = min(problem.targets.sum(), len(problem.targets) - problem.targets.sum())
    most = max(_WAVES) if problem.regression else 8 + int(3 * minority)
    for wave, size in enumerate(_WAVES):
        if wave:
            start, _ = _propose(problem, state, wave - len(_WAVES), 10 * tol)
        residual = np.where(problem.homes >= 0, np.abs(state.slope)[problem.homes], 0)
        residual[start.active] = 0
        by_chance = np.argsort(-residual / rng.exponential(size=len(residual)))
        drawn = by_chance[: min(size, most)]
        drawn = drawn[residual[drawn] > 0]
        alpha = np.append(start.alpha.clip(max=broad), np.full(len(drawn), broad))
        mean = np.append(start.mean, np.zeros(len(drawn)))
        state = problem.state(Start(np.append(start.active, drawn), alpha, mean), state.beta)
    return state


def solve(problem: Problem, options: SolverOptions, start: Start | None) -> Solution:
    """Repeat rounds until no action gains `tol` or the true evidence stalls; keep the best."""
    if start is None:
        state = _seed(problem, options.tol)
    else:
        state = problem.state(start, problem.first_beta)
    best = state._replace(evidence=-np.inf)  # the start is not sparse yet
    stalled = 0
    progress = options.tol * max(10, len(problem.targets) / 10)  # evidence grows with the rows
    for iteration in range(1, options.max_iter + 1):
        before = state.evidence
        proposal, gain = _propose(problem, state, iteration - 1, options.tol)
        state = problem.state(proposal, state.beta)
        if problem.regression:
            state = problem.state(proposal, problem.next_beta(state, options))
        stalled = 0 if state.evidence > best.evidence + progress else stalled + 1
        if state.evidence > best.evidence:
            best = state
        if stalled >= _PATIENCE or gain + abs(state.evidence - before) < options.tol:
            return Solution.of(best, iteration, converged=True)
    return Solution.of(best, options.max_iter, converged=False)
