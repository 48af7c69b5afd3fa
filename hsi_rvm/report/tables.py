"""Results as rows of text, for the terminal, the CSV files and the page."""

from collections.abc import Mapping
from math import floor, log10
from typing import Any

from hsi_rvm.assess.intervals import Estimate
from hsi_rvm.assess.residuals import Errors
from hsi_rvm.assess.results import Results

CONFUSION_CORNER = "reference (rows) / mapped (columns)"


def percent(estimate: Estimate | None, unit: str = "") -> str:
    """Such as "53% (40-65)", with no more digits than the interval supports."""
    if estimate is None:
        return "-"
    value, low, high = estimate
    if low is None or high is None:
        return f"{100 * value:.0f}{unit}"
    digits = int(high - low < 0.04) + int(high - low < 0.004)
    return f"{100 * value:.{digits}f}{unit} ({100 * low:.{digits}f}-{100 * high:.{digits}f})"


def amount(estimate: Estimate | None) -> str:
    """Such as "1,230 (980 to 1,480)", to the second digit of the interval's width."""
    if estimate is None:
        return "-"
    value, low, high = estimate
    if low is None or high is None or high <= low:
        return f"{value:.3g}"
    digits = 1 - floor(log10(high - low))
    texts = [f"{round(each, digits) + 0:,.{max(digits, 0)}f}" for each in (value, low, high)]
    return "{} ({} to {})".format(*texts)


def _error_figures(errors: Errors) -> dict[str, str]:
    figures = {"RMSE": amount(errors.rmse), "R²": amount(errors.r2), "Bias": amount(errors.bias)}
    return figures | {"Within 90% intervals": percent(errors.interval_coverage, "%")}


def _output_columns(results: Results) -> dict[str, list[str]]:
    ids = results.legend.ids or range(1, len(results.outputs) + 1)
    columns = {
        "Id": list(map(str, ids)),
        "Class" if results.legend.ids else "Quantity": results.outputs,
    }
    for errors in results.residuals.outputs if results.residuals else ():
        for heading, text in _error_figures(errors).items():
            columns.setdefault(heading, []).append(text)
    return columns


def _area_columns(results: Results) -> dict[str, list[str]]:
    columns, mapped, areas = {}, results.mapped, results.areas
    if mapped and mapped.hectares is not None:
        columns["Mapped ha"] = [f"{area:,.2f}" for area in mapped.hectares]
    if areas and areas.hectares:
        columns["Estimated ha"] = list(map(amount, areas.hectares))
    elif areas:
        columns["Estimated area %"] = list(map(percent, areas.shares))
    return columns


def columns_of(results: Results, brief: bool = False) -> dict[str, list[str]]:
    """One cell for each class or output, by heading. The brief form fits a terminal."""
    if results.outputs:
        return _output_columns(results)
    ids = results.legend.ids
    columns = {"Id": list(map(str, ids)), "Class": list(results.legend.names.values())}
    if training := results.training:
        columns["Train"] = [f"{training.pixels.get(id_, 0):,}" for id_ in ids]
        columns["Groups"] = [f"{training.groups.get(id_, 0):,}" for id_ in ids]
    if accuracy := results.accuracy:
        columns["Test"] = [f"{count:,}" for count in accuracy.confusion.tally.reference]
        columns["Producer's %"] = [
            percent(c.producers_accuracy) if c.producers_accuracy else "not tested"
            for c in accuracy.classes
        ]
        columns["User's %"] = [percent(each.users_accuracy) for each in accuracy.classes]
        if not brief:
            columns["F1 %"] = [percent(each.f1) for each in accuracy.classes]
    if results.mapped and not brief:
        columns["Mapped pixels"] = [f"{count:,}" for count in results.mapped.pixels]
    return columns | (_area_columns(results) if results.areas or not brief else {})


def headline(results: Results) -> dict[str, str]:
    figures = {}
    if accuracy := results.accuracy:
        figures["Overall accuracy"] = percent(accuracy.overall, "%")
        if accuracy.unclassified:
            figures["Coverage"] = f"{accuracy.coverage:.1%}"
        figures["Average accuracy"] = percent(accuracy.average, "%")
        if accuracy.kappa:
            figures["Kappa"] = amount(accuracy.kappa.within(-1, 1))
        if accuracy.reliability:
            figures["Calibration error"] = f"{accuracy.reliability.expected_error:.2f}"
    if results.residuals and results.residuals.overall:
        figures |= {k: v for k, v in _error_figures(results.residuals.overall).items() if v != "-"}
    if results.applicable_share is not None:
        figures["Applies to"] = f"{results.applicable_share:.0%} of the map"
    if results.training:
        figures["Relevance vectors"] = f"{results.training.relevance_vectors:,}"
    return figures


def _listing(items: Mapping[str, Any], form: str) -> str:
    return "; ".join(form.format(key, value) for key, value in items.items())


def details(results: Results) -> dict[str, str]:
    """The protocol and the settings, which belong beside every accuracy figure."""
    facts = {"Protocol": results.protocol}
    if tested := results.accuracy or results.residuals:
        beside, total = tested.beside_training, tested.test_pixels
        near = (
            "it is not known how many lie"
            if beside is None
            else f"{beside:,} ({beside / total:.0%}) lie"
        )
        facts["Test pixels"] = f"{total:,}; {near} beside a training pixel"
        facts["Intervals"] = "95%, from resampling whole groups of labels"
    if accuracy := results.accuracy:
        if accuracy.unclassified:
            facts["Unclassified"] = (
                f"{accuracy.unclassified:,} more test pixels, which enter no accuracy"
            )
        facts["Not tested"] = "; ".join(results.untested)
        facts["Areas"] = (
            "not estimated: the labels are no probability sample, as `hsi-rvm sample` draws"
        )
    if results.areas:
        facts["Test pixels"] = f"{total:,} answered, and {results.areas.unanswered:,} unanswered"
        facts["Intervals"] = "95%, for the sampling design (Olofsson et al., 2014)"
        facts["Areas"] = "adjusted for the map's errors. Accuracies are weighted by area"
    origin = results.training.origin if results.training else {}
    facts["Preset"] = origin.get("preset", "")
    facts["Dropped bands"] = _listing(origin.get("dropped_bands", {}), "{1} ({0})")
    facts["Labels left out"] = _listing(results.skipped, "{1:,} {0}")
    facts["Seconds"] = _listing(results.seconds, "{} {:.1f}")
    return {title: text for title, text in facts.items() if text}
