"""The part of a report that sets other methods beside ours."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from hsi_rvm.assess.comparison import Comparison, Rival, Rivals
from hsi_rvm.assess.intervals import Estimate
from hsi_rvm.assess.outcome import Outcome
from hsi_rvm.assess.results import Results
from hsi_rvm.report.figures import amount, with_intervals

_DIFFERENCE = "Ours less its"
_VERDICT = "Ours is"


def difference_cells(difference: Estimate, more_is_better: bool) -> dict[str, str]:
    _, low, high = difference if more_is_better else difference.times(-1)
    verdict = "not clearly different"
    if low is not None and low > 0:
        verdict = "better"
    if high is not None and high < 0:
        verdict = "worse"
    return {_DIFFERENCE: amount(difference), _VERDICT: verdict}


class ComparisonPart(ABC):
    results: Results
    unmapped_pixels: ClassVar[str]  # what a comparison does with them

    @cached_property
    def comparisons(self) -> list[Comparison]:
        rivals = self.results.rivals
        if rivals is None:
            return []
        return [each for rival in rivals.methods for each in self._compare(rivals.ours, rival)]

    def comparison_entries(self) -> list[dict[str, Any]]:
        """As in metrics.json."""
        entries = []
        for name, figures, difference, output in self.comparisons:
            entry = {"name": name} if output is None else {"name": name, "output": output}
            entries.append(entry | with_intervals(**figures, difference=difference))
        return entries

    def comparison_rows(self) -> list[dict[str, str]]:
        """For us and then each other method, its cells by heading."""
        rivals = self.results.rivals
        if rivals is None:
            return []
        ourselves = self._compare(rivals.ours, Rival("hsi-rvm", rivals.ours.predicted))
        no_difference = {_DIFFERENCE: "", _VERDICT: ""}
        rows = [self._describe_comparison(each) | no_difference for each in ourselves]
        return rows + list(map(self._describe_comparison, self.comparisons))

    def _comparison_terms(self, rivals: Rivals) -> str:
        unmapped = int(np.sum(~rivals.ours.is_mapped))
        if not unmapped:
            return rivals.terms
        return f"{rivals.terms}. The {unmapped:,} that hsi-rvm does not map {self.unmapped_pixels}"

    @abstractmethod
    def _compare(self, ours: Outcome, rival: Rival) -> list[Comparison]: ...

    @abstractmethod
    def _describe_comparison(self, comparison: Comparison) -> dict[str, str]: ...
