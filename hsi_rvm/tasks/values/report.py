"""The figures and tables of a map of quantities or fractions."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.assess.comparison import Comparison, Rival, compare_values
from hsi_rvm.assess.outcome import Outcome
from hsi_rvm.assess.residuals import Errors, Residuals
from hsi_rvm.io.text import shortened
from hsi_rvm.legend import Legend
from hsi_rvm.report.advice import LISTED_NAMES, about_novel_ground
from hsi_rvm.report.comparison import difference_cells
from hsi_rvm.report.content import Chart, Columns, CsvRows, PageParts, Report, entry_rows
from hsi_rvm.report.figures import amount, percent, with_intervals
from hsi_rvm.report.overview import Overview, Spectra

if TYPE_CHECKING:
    from hsi_rvm.report.pictures import Picture  # Matplotlib is slow to import

_WEAK = 0.5  # an R^2


def _entries(errors: Errors) -> dict[str, Any]:
    return with_intervals(**{name: each for name, each in errors._asdict().items() if each})


def _texts(errors: Errors) -> dict[str, str]:
    return {
        "RMSE": amount(errors.rmse),
        "R²": amount(errors.r2),
        "Bias": amount(errors.bias),
        "Within 90% intervals": percent(errors.interval_coverage, "%"),
    }


@dataclass(frozen=True, eq=False)
class ValueReport(Report):
    names: list[str]
    are_fractions: bool
    residuals: Residuals | None = None
    least_doubt: ClassVar[float] = 2.5
    unmapped_pixels: ClassVar[str] = "are left out"

    @property
    def _by_value(self) -> list[Errors]:
        return self.residuals.by_value if self.residuals else []

    def _own_metrics(self) -> dict[str, Any]:
        metrics: dict[str, Any] = {}
        if self.residuals:
            metrics["test_pixels"] = self.residuals.test_pixels
            metrics["test_pixels_beside_training"] = self.residuals.beside_training
            if self.residuals.overall:
                metrics |= _entries(self.residuals.overall)
        entries = [{"name": name} for name in self.names]
        for entry, errors in zip(entries, self._by_value, strict=False):
            entry |= _entries(errors)
        metrics["outputs"] = entries
        return metrics

    def _own_headline(self) -> dict[str, str]:
        if self.residuals is None or self.residuals.overall is None:
            return {}
        texts = _texts(self.residuals.overall)
        return {title: text for title, text in texts.items() if text != "-"}

    def columns(self) -> Columns:
        if self.are_fractions:
            columns = {"Id": list(map(str, self.results.legend.ids)), "Class": self.names}
        else:
            numbers = range(1, len(self.names) + 1)
            columns = {"Id": list(map(str, numbers)), "Quantity": self.names}
        for errors in self._by_value:
            for heading, text in _texts(errors).items():
                columns.setdefault(heading, []).append(text)
        return columns

    def terminal_columns(self) -> Columns:
        return self.columns() if len(self.names) > 1 else {}

    def csv_files(self) -> dict[str, CsvRows]:
        return {"per_output.csv": entry_rows(self._own_metrics()["outputs"])}

    def next_steps(self) -> list[str]:
        scores = zip(self.names, self._by_value, strict=False)
        weak = [name for name, errors in scores if errors.r2 and errors.r2.value < _WEAK]
        steps = []
        if weak:
            steps.append(
                f"Under half of the variance is explained for: {shortened(weak, LISTED_NAMES)}. "
                "Add labels over the whole range, or a --layer."
            )
        return steps + about_novel_ground(self.results)

    def page_parts(self) -> PageParts:
        return PageParts(title="Prediction report", table_title="Errors", map_legend=Legend())

    def pictures(self, overview: Overview) -> "list[Picture]":
        from hsi_rvm.tasks.values.pictures import fraction_pictures, quantity_pictures

        paint = fraction_pictures if self.are_fractions else quantity_pictures
        return paint(overview, self.names)

    def charts(self, spectra: Spectra | None) -> list[Chart]:
        from hsi_rvm.report.charts import wavelengths_chart
        from hsi_rvm.tasks.values.pictures import fraction_charts, quantity_charts

        outcome = self.results.outcome
        charts = []
        if outcome and self.are_fractions:
            charts = fraction_charts(outcome, self.results.legend)
        elif outcome:
            charts = quantity_charts(outcome, self.names)
        if spectra:
            charts += wavelengths_chart(spectra, spectra.samples.values)
        return charts

    def _predictions(self, outcome: Outcome) -> dict[str, Array]:
        assert outcome.deviation is not None
        kinds = {
            "label": outcome.samples.values,
            "predicted": outcome.predicted,
            "deviation": outcome.deviation,
        }
        endings = [""] if len(self.names) == 1 else [f"_{name}" for name in self.names]
        return {
            f"{kind}{ending}": values[:, n]
            for n, ending in enumerate(endings)
            for kind, values in kinds.items()
        }

    def _describe_suspect(self, pixels: Outcome) -> dict[str, str]:
        """By the value that is furthest off."""
        assert pixels.deviation is not None
        observed = pixels.samples.values[0]
        predicted = np.nanmean(pixels.predicted, axis=0)
        residuals = np.abs(predicted - observed) / np.nanmean(pixels.deviation, axis=0).clip(1e-30)
        worst = residuals.argmax()
        return {
            "Labelled": f"{self.names[worst]} {observed[worst]:.4g}",
            "Looks like": f"{predicted[worst]:.4g}",
        }

    def _compare(self, ours: Outcome, rival: Rival) -> list[Comparison]:
        return compare_values(ours, rival, self.names, self.are_fractions)

    def _describe_comparison(self, comparison: Comparison) -> dict[str, str]:
        name, figures, difference, output = comparison
        return {
            "Method": name if output is None else f"{name}: {output}",
            "RMSE": amount(figures["rmse"]),
            "R²": amount(figures["r2"]),
            **difference_cells(difference, more_is_better=False),
        }
