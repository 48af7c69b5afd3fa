"""The figures of a run as rows of text, for the terminal, the CSV files and the page."""

from typing import Any

Metrics = dict[str, Any]

CLASS_COLUMNS = {
    "id": "Id",
    "name": "Class",
    "training_pixels": "Train",
    "test_pixels": "Test",
    "producers_accuracy": "Producer's %",
    "users_accuracy": "User's %",
    "f1": "F1 %",
    "map_pixels": "Mapped pixels",
    "map_hectares": "Hectares",
}
CONFUSION_CORNER = "reference (rows) / mapped (columns)"


def class_keys(metrics: Metrics) -> list[str]:
    return [key for key in CLASS_COLUMNS if key in metrics["classes"][0]]


def _cell(key: str, value: Any) -> str:
    if value is None:
        return "-"
    if key in ("id", "name"):
        return str(value)
    if CLASS_COLUMNS[key].endswith("%"):
        return f"{100 * value:.1f}"
    return f"{value:,}" if isinstance(value, int) else f"{value:,.2f}"


def class_rows(metrics: Metrics, keys: list[str]) -> list[list[str]]:
    return [[_cell(key, entry[key]) for key in keys] for entry in metrics["classes"]]


def headline(metrics: Metrics) -> dict[str, str]:
    formats = {
        "overall_accuracy": ("Overall accuracy", ".2%"),
        "average_accuracy": ("Average accuracy", ".2%"),
        "kappa": ("Kappa", ".4f"),
        "expected_calibration_error": ("Calibration error", ".3f"),
        "relevance_vectors": ("Relevance vectors", ","),
    }
    shown = (key for key in formats if metrics.get(key) is not None)
    return {formats[key][0]: format(metrics[key], formats[key][1]) for key in shown}


def _listing(items: dict[str, Any], form: str) -> str:
    return "; ".join(form.format(key, value) for key, value in items.items())


def details(metrics: Metrics) -> dict[str, str]:
    """The protocol and the settings, which belong beside every accuracy figure."""
    facts = {"Protocol": metrics["protocol"]}
    if "test_pixels" in metrics:
        beside, total = metrics["test_pixels_beside_training"], metrics["test_pixels"]
        known = beside is not None
        near = f"{beside:,} ({beside / total:.0%}) lie" if known else "it is not known how many lie"
        facts["Test pixels"] = f"{total:,}; {near} beside a training pixel"
        if unclassified := metrics["unclassified_test_pixels"]:
            facts["Unclassified"] = f"{unclassified:,} test pixels, which enter no figure"
        untested = [entry["name"] for entry in metrics["classes"] if not entry["test_pixels"]]
        facts["Could not be tested"] = "; ".join(untested)
    facts["Preset"] = metrics.get("preset", "")
    facts["Chosen"] = _listing(metrics.get("chosen", {}), "{} = {}")
    facts["Dropped bands"] = _listing(metrics.get("dropped_bands", {}), "{1} ({0})")
    facts["Labels left out"] = _listing(metrics.get("skipped_labels", {}), "{1:,} {0}")
    facts["Seconds"] = _listing(metrics.get("seconds", {}), "{} {:.1f}")
    return {title: text for title, text in facts.items() if text}
