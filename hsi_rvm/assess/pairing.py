"""Refusing to score classes that were paired by id alone, when the ids do not seem to agree."""

import numpy as np

from hsi_rvm.assess.metrics import Confusion
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.legend import Legend


def unpaired(mapped: Legend, reference: Legend, cause: str, remedy: str) -> HsiRvmError:
    return HsiRvmError(
        f"{cause}. The map has {mapped.listing()}. "
        f"The reference has {reference.listing()}. {remedy}"
    )


def check_pairing(confusion: Confusion, mapped: Legend, reference: Legend, remedy: str) -> None:
    """`reference` has the names that the reference labels gave, if any."""
    if not confusion.ids_look_paired:
        present = confusion.ids[np.flatnonzero(confusion.matrix.any(axis=1))]
        cause = (
            "Only one of map and reference names its classes, and their ids do not seem to agree"
        )
        raise unpaired(mapped, reference.completed(present), cause, remedy)
