"""The figures and tables of a class map."""

from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.assess.accuracy import Accuracy
from hsi_rvm.assess.comparison import Comparison, Rival, compare_classes
from hsi_rvm.assess.mapped import MappedAreas
from hsi_rvm.assess.outcome import Outcome
from hsi_rvm.assess.stratified import Areas
from hsi_rvm.legend import UNCLASSIFIED
from hsi_rvm.report.advice import about_novel_ground
from hsi_rvm.report.comparison import difference_cells
from hsi_rvm.report.content import Chart, Columns, CsvRows, PageParts, Report, entry_rows
from hsi_rvm.report.figures import amount, percent
from hsi_rvm.report.overview import Overview, Spectra
from hsi_rvm.tasks.classes import advice
from hsi_rvm.tasks.classes.metrics import accuracy_metrics, class_entries, confusion_rows

if TYPE_CHECKING:
    from hsi_rvm.report.pictures import Picture  # Matplotlib is slow to import

_NO_SAMPLE = "the labels are no probability sample, as `hsi-rvm sample` draws"


@dataclass(frozen=True, eq=False)
class ClassReport(Report):
    accuracy: Accuracy | None = None
    mapped: MappedAreas | None = None
    areas: Areas | None = None  # only from a probability sample
    why_no_areas: str = ""  # if the labels are a sample all the same: what is wrong, and what to do
    trained_share: float = 0.0  # of the labels, that also trained the map
    least_doubt: ClassVar[float] = 0.85
    unmapped_pixels: ClassVar[str] = "count as wrong for it"

    @property
    def _names(self) -> list[str]:
        return list(self.results.legend.names.values())

    def _untested(self, accuracy: Accuracy) -> list[str]:
        counts = zip(self._names, accuracy.confusion.tally.reference, strict=True)
        return [name for name, count in counts if not count]

    def _own_metrics(self) -> dict[str, Any]:
        metrics: dict[str, Any] = {}
        if self.accuracy:
            metrics |= accuracy_metrics(self.accuracy, weighted=self.areas is not None)
            metrics["untested_classes"] = self._untested(self.accuracy)
            metrics["probability_sample"] = self.areas is not None
        if self.areas:
            metrics["unanswered_points"] = self.areas.unanswered
        if self.trained_share:
            metrics["share_that_trained"] = self.trained_share
        if self.trained_share > 0.5:
            metrics["on_training_labels"] = True
        metrics["classes"] = class_entries(self.results, self.accuracy, self.mapped, self.areas)
        return metrics

    def _own_headline(self) -> dict[str, str]:
        accuracy = self.accuracy
        if accuracy is None:
            return {}
        figures = {"Overall accuracy": percent(accuracy.overall, "%")}
        if accuracy.unclassified:
            figures["Coverage"] = f"{accuracy.coverage:.1%}"
        figures["Average accuracy"] = percent(accuracy.average, "%")
        if accuracy.kappa:
            figures["Kappa"] = amount(accuracy.kappa.within(-1, 1))
        if accuracy.reliability:
            figures["Calibration error"] = f"{accuracy.reliability.expected_error:.2f}"
        return figures

    def _own_details(self) -> dict[str, str]:
        accuracy = self.accuracy
        if accuracy is None:
            return {}
        facts = {}
        if accuracy.unclassified:
            facts["Unclassified"] = (
                f"{accuracy.unclassified:,} more test pixels, which enter no accuracy"
            )
        facts["Not tested"] = "; ".join(self._untested(accuracy))
        if self.areas is None:
            facts["Areas"] = f"not estimated: {self.why_no_areas or _NO_SAMPLE}"
            return facts
        unanswered = self.areas.unanswered
        facts["Test pixels"] = f"{accuracy.test_pixels:,} answered, and {unanswered:,} unanswered"
        facts["Intervals"] = "95%, for the sampling design (Olofsson et al., 2014)"
        facts["Areas"] = "adjusted for the map's errors. Accuracies are weighted by area"
        return facts

    def columns(self) -> Columns:
        ids = self.results.legend.ids
        columns = {"Id": list(map(str, ids)), "Class": self._names}
        training = self.results.training
        if training:
            columns["Train"] = [f"{training.pixels.get(id_, 0):,}" for id_ in ids]
        if training and not self.accuracy:
            columns["Groups"] = [f"{training.groups.get(id_, 0):,}" for id_ in ids]
        if self.accuracy:
            classes = self.accuracy.classes
            producers = [each.producers_accuracy for each in classes]
            columns["Test"] = [f"{count:,}" for count in self.accuracy.confusion.tally.reference]
            if not self.areas:
                columns["Test groups"] = [f"{count:,}" for count in self.accuracy.groups_by_class]
            columns["Producer's %"] = [
                percent(each) if each else "not tested" for each in producers
            ]
            columns["User's %"] = [percent(each.users_accuracy) for each in classes]
            columns["F1 %"] = [percent(each.f1) for each in classes]
        if self.mapped:
            columns["Mapped pixels"] = [f"{count:,}" for count in self.mapped.pixels]
            if self.mapped.hectares is not None:
                columns["Mapped ha"] = [f"{area:,.2f}" for area in self.mapped.hectares]
        if self.areas and self.areas.hectares:
            columns["Estimated ha"] = list(map(amount, self.areas.hectares))
        elif self.areas:
            columns["Estimated area %"] = list(map(percent, self.areas.shares))
        return columns

    def terminal_columns(self) -> Columns:
        left_out = ["F1 %", "Mapped pixels"]
        if self.areas is None:
            left_out.append("Mapped ha")
        return {
            heading: cells for heading, cells in self.columns().items() if heading not in left_out
        }

    def csv_files(self) -> dict[str, CsvRows]:
        files = {"per_class.csv": entry_rows(self._own_metrics()["classes"])}
        if self.accuracy:
            files["confusion.csv"] = confusion_rows(self.accuracy.confusion, self._names)
        return files

    def next_steps(self) -> list[str]:
        steps = []
        if self.trained_share:
            steps.append("Leave out the labels that trained the map with --train-labels.")
        steps += advice.about_thin_classes(self.results, self.accuracy)
        if self.accuracy:
            steps += advice.about_confusions(self.accuracy, self._names)
        steps += about_novel_ground(self.results, "`hsi-rvm suggest` finds the most useful pixels.")
        if self.areas and self.areas.unanswered:
            steps.append(
                f"Answer the {self.areas.unanswered:,} remaining points. "
                "If they are the hard ones, the figures are too good."
            )
        if self.why_no_areas:
            steps.append(f"No area is estimated: {self.why_no_areas}.")
        elif self.mapped and not self.areas:
            steps.append(
                "For figures to publish, draw points with `hsi-rvm sample`, fill them in, and give "
                "them to `hsi-rvm evaluate`."
            )
        return steps

    def page_parts(self) -> PageParts:
        return PageParts(
            title="Classification report",
            table_title="Accuracy and area by class" if self.mapped else "Accuracy by class",
            map_legend=self.results.legend,
            mapped=self.mapped,
            confusion=self.accuracy.confusion if self.accuracy else None,
        )

    def pictures(self, overview: Overview) -> "list[Picture]":
        from hsi_rvm.tasks.classes.pictures import class_pictures

        return class_pictures(overview, self.results)

    def charts(self, spectra: Spectra | None) -> list[Chart]:
        from hsi_rvm.tasks.classes.pictures import class_charts

        return class_charts(spectra, self.results.legend, self.accuracy)

    def _predictions(self, outcome: Outcome) -> dict[str, Array]:
        """An unclassified pixel has no name, and the id -1."""
        assert outcome.confidence is not None
        ids = [UNCLASSIFIED, *self.results.legend.ids]
        names = np.array(["", *self._names], object)
        return {
            "label": names[np.searchsorted(ids, outcome.samples.target)],
            "predicted": names[np.searchsorted(ids, outcome.predicted)],
            "label_id": outcome.samples.target.astype(int),
            "predicted_id": outcome.predicted,
            "confidence": outcome.confidence.astype(float).round(4),
        }

    def _describe_suspect(self, pixels: Outcome) -> dict[str, str]:
        names = self.results.legend.names | {UNCLASSIFIED: "no labelled class"}
        ((commonest, count),) = Counter(pixels.predicted.tolist()).most_common(1)
        looks_like = names[commonest]
        if count < len(pixels.predicted):
            looks_like += f" ({count / len(pixels.predicted):.0%})"
        return {"Labelled": names[pixels.samples.target[0]], "Looks like": looks_like}

    def _compare(self, ours: Outcome, rival: Rival) -> list[Comparison]:
        return [compare_classes(ours, rival, np.array(self.results.legend.ids))]

    def _describe_comparison(self, comparison: Comparison) -> dict[str, str]:
        name, figures, difference, _ = comparison
        return {
            "Method": name,
            "Overall %": percent(figures["overall_accuracy"]),
            "Average %": percent(figures["average_accuracy"]),
            **difference_cells(difference.times(100), more_is_better=True),
        }
