"""The points that each heuristic earns, as the table of docs/ablation.md.

    python -m scripts.benchmarks.ablation --data DIR [WORD]...

With WORDs, only the heuristics whose names hold one of them are judged.
"""

import logging
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np

from scripts.benchmarks.heuristics import HEURISTICS, Heuristic
from scripts.benchmarks.trials import Conditions
from scripts.common.tables import markdown

COLUMNS = [
    "Squares",
    "Fields",
    "Objects",
    "Awkward",
    "Cubes",
    "Tables",
    "Values",
    "Unknown",
    "Calibration",
]


class Scores(NamedTuple):
    points: dict  # by column and case
    seconds: dict  # of the processor, by trial


def warm_up(data):
    """So that loading the scenes and the compiled code is not timed."""
    logging.disable(logging.WARNING)
    given = Conditions(data, 1)
    scene = given.scenes["Salinas-A"]
    given.on_splits(scene.cube, [scene.random(5, 0)])


def scores_without(heuristic, data, draws):
    given = Conditions(data, draws, heuristic.training, heuristic.mapping)
    scores = Scores({}, {})
    with heuristic.patch or nullcontext():
        for trial in heuristic.trials:
            started = time.process_time()
            scores.points.update({(column, case): points for column, case, points in trial(given)})
            scores.seconds[trial] = time.process_time() - started
    return scores


def scores_without_number(number, data, draws):
    """A patch cannot be sent to another process, but its place in the list can."""
    return scores_without(HEURISTICS[number], data, draws)


def cells(whole, without, hastens):
    """The mean gain in each column, and then the greatest in any one case, or the time saved."""
    gains = {
        key: whole.points[key] - points
        for key, points in without.points.items()
        if key in whole.points
    }
    means = []
    for heading in COLUMNS:
        own = [gain for (column, _), gain in gains.items() if column == heading]
        means.append(f"{np.mean(own):z.1f}" if own else "")
    if hastens:
        saved = 1 - whole.seconds[hastens] / without.seconds[hastens]
        return [*means, f"{saved:z.0%} of the time: {hastens.__name__.replace('_', ' ')}"]
    column, case = max(gains, key=gains.get)
    return [*means, f"{gains[column, case]:z.1f}: {column}, {case}"]


@click.command(help=__doc__)
@click.argument("words", nargs=-1)
@click.option("--data", type=click.Path(exists=True, path_type=Path), required=True)
@click.option("--draws", default=3, show_default=True, help="Of the labels, for each case.")
@click.option("--jobs", type=int, help="Processes.  [default: one for each core]")
def main(words, data, draws, jobs):
    numbers = [
        number
        for number, heuristic in enumerate(HEURISTICS)
        if not words or any(word.lower() in heuristic.name.lower() for word in words)
    ]
    needed = {trial for number in numbers for trial in HEURISTICS[number].trials}
    nothing = Heuristic("", tuple(needed))
    print(markdown(["Heuristic", *COLUMNS, "Most in one case"], []), end="")
    with ProcessPoolExecutor(jobs, initializer=warm_up, initargs=(data,)) as pool:
        whole = pool.submit(scores_without, nothing, data, draws)
        found = pool.map(partial(scores_without_number, data=data, draws=draws), numbers)
        for number, without in zip(numbers, found, strict=True):
            heuristic = HEURISTICS[number]
            row = [heuristic.name, *cells(whole.result(), without, heuristic.hastens)]
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
