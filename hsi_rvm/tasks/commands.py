"""Which commands a trained model suits. This module is quick to import, as classifying needs."""

from typing import Any

from hsi_rvm.errors import HsiRvmError
from hsi_rvm.model.class_head import ClassHead
from hsi_rvm.model.model import Model
from hsi_rvm.model.value_head import ValueHead


def require_classes(model: Model) -> None:
    if not isinstance(model.head, ClassHead):
        names = ", ".join(model.names)
        raise HsiRvmError(
            f"The model maps amounts ({names:.200}), not classes. Use `hsi-rvm predict`."
        )


def require_values(model: Model) -> None:
    if not isinstance(model.head, ValueHead):
        raise HsiRvmError(
            "The model maps classes. Use `hsi-rvm classify`, or train with --target or --fractions."
        )


def require_suggestions(model: Model) -> None:
    if not isinstance(model.head, ClassHead):
        raise HsiRvmError(
            "`suggest` needs a model of classes. Label where `predict --uncertainty` is high."
        )


def mapped_facts(model: Model) -> dict[str, Any]:
    """What `info` says of what the model maps."""
    facts = {"outputs": model.names} if isinstance(model.head, ValueHead) else {}
    return facts | {"classes": model.legend.as_list()}
