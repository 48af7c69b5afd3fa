"""What a report holds. Each task fills in its own figures, tables and pictures."""

from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hsi_rvm.assess.intervals import FEWEST_GROUPS
from hsi_rvm.assess.mapped import MappedAreas
from hsi_rvm.assess.metrics import Confusion
from hsi_rvm.assess.outcome import Outcome
from hsi_rvm.assess.results import Results
from hsi_rvm.legend import Legend
from hsi_rvm.report.comparison import ComparisonPart
from hsi_rvm.report.held_out import HeldOutPart
from hsi_rvm.report.overview import Overview, Spectra

if TYPE_CHECKING:
    from hsi_rvm.report.pictures import Picture  # Matplotlib is slow to import

Columns = dict[str, list[str]]  # one cell for each class or quantity, by heading
CsvRows = Iterable[Iterable[Any]]

_FIRST_COLUMNS = (
    "id", "name", "training_pixels", "test_pixels", "producers_accuracy", "users_accuracy", "f1",
    "map_pixels", "map_hectares",
)  # fmt: skip


class Chart(NamedTuple):
    title: str
    svg: str
    note: str = ""


@dataclass(frozen=True, eq=False)
class Report(HeldOutPart, ComparisonPart):
    """The same content goes to the terminal, the CSV files, metrics.json and the page."""

    results: Results

    def metrics(self) -> dict[str, Any]:
        """As in metrics.json."""
        results = self.results
        metrics = {"protocol": results.protocol} | self._own_metrics()
        if results.outcome:
            metrics["test_groups"] = _groups(results.outcome)
        if self.comparisons:
            metrics["comparison"] = self.comparison_entries()
        if results.applicable_share is not None:
            metrics["applicable_share"] = results.applicable_share
        if results.too_novel_pixels is not None:
            metrics["too_novel_pixels"] = results.too_novel_pixels
        if results.training:
            metrics |= results.training.origin
            metrics["training_pixels"] = sum(results.training.pixels.values())
            metrics["relevance_vectors"] = results.training.relevance_vectors
        metrics["skipped_labels"] = dict(results.skipped)
        if results.seconds:
            metrics["seconds"] = results.seconds
        return metrics

    def headline(self) -> dict[str, str]:
        results = self.results
        figures = self._own_headline()
        if results.applicable_share is not None:
            figures["Unlike the labels"] = f"{1 - results.applicable_share:.0%} of the map"
        if results.too_novel_pixels:
            figures["Pixels too novel to map"] = f"{results.too_novel_pixels:,}"
        if results.training:
            figures["Relevance vectors"] = f"{results.training.relevance_vectors:,}"
        return figures

    def details(self) -> dict[str, str]:
        """The protocol and the settings, which belong beside every accuracy figure."""
        results = self.results
        facts = {"Protocol": results.protocol}
        if results.outcome:
            facts["Test pixels"] = _test_pixels(results.outcome)
            facts["Intervals"] = _intervals(_groups(results.outcome))
        facts |= self._own_details()
        if results.rivals:
            facts["Other methods"] = self._comparison_terms(results.rivals)
        if results.held_out:
            doubted = results.held_out.count_over(self.least_doubt)
            facts["Doubted labels"] = f"{doubted:,}: see the report" if doubted else ""
        if results.training:
            origin = results.training.origin
            dropped = origin["dropped_bands"].items()
            facts["Preset"] = origin["preset"]
            facts["Dropped bands"] = "; ".join(f"{bands} ({reason})" for reason, bands in dropped)
        facts["Labels left out"] = "; ".join(f"{n:,} {what}" for what, n in results.skipped.items())
        facts["Seconds"] = "; ".join(f"{what} {s:.1f}" for what, s in results.seconds.items())
        return {title: text for title, text in facts.items() if text}

    @abstractmethod
    def _own_metrics(self) -> dict[str, Any]: ...

    @abstractmethod
    def _own_headline(self) -> dict[str, str]: ...

    def _own_details(self) -> dict[str, str]:
        return {}

    @abstractmethod
    def columns(self) -> Columns: ...

    @abstractmethod
    def terminal_columns(self) -> Columns:
        """Those that fit a terminal, or none if the headline says it all."""

    @abstractmethod
    def csv_files(self) -> dict[str, CsvRows]:
        """Its own tables, by the name of their file."""

    @abstractmethod
    def next_steps(self) -> list[str]: ...

    @abstractmethod
    def page_parts(self) -> "PageParts": ...

    @abstractmethod
    def pictures(self, overview: Overview) -> "list[Picture]": ...

    @abstractmethod
    def charts(self, spectra: Spectra | None) -> list[Chart]: ...


class PageParts(NamedTuple):
    """Those that not every task's page has."""

    title: str
    table_title: str
    map_legend: Legend  # of the colours in its maps
    mapped: MappedAreas | None = None
    confusion: Confusion | None = None


def _groups(outcome: Outcome) -> int:
    """Of the test pixels that the figures are of."""
    return len(np.unique(outcome.samples.group[outcome.is_mapped]))


def _intervals(groups: int) -> str:
    if groups < FEWEST_GROUPS:
        return f"none: it takes {FEWEST_GROUPS} groups of test pixels, and there are {groups}"
    return f"95%, from the scatter between {groups:,} groups of test pixels"


def _test_pixels(outcome: Outcome) -> str:
    total = len(outcome.samples)
    beside = outcome.beside_training
    if beside is None:
        return f"{total:,}; it is not known how many lie beside a training pixel"
    return f"{total:,}; {beside:,} ({beside / total:.0%}) lie beside a training pixel"


def entry_rows(entries: list[dict[str, Any]]) -> CsvRows:
    """The classes or outputs of metrics.json, with the ends of any interval in the last columns."""
    keys = list(dict.fromkeys(key for entry in entries for key in entry))
    intervals = [key for key in keys if key.endswith("_interval")]
    plain = [key for key in _FIRST_COLUMNS if key in keys]
    plain += [key for key in keys if key not in (*plain, *intervals, "colour")]
    yield plain + [key.replace("interval", end) for key in intervals for end in ("low", "high")]
    for entry in entries:
        ends = [end for key in intervals for end in entry.get(key, (None, None))]
        yield [entry.get(key) for key in plain] + ends
