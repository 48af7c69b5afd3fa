"""How long work tells its caller how far it is."""

from collections.abc import Callable

Progress = Callable[[str, float], None]  # what is being done, and the share of it that is done


def silent(_what: str, _share: float) -> None:
    """Report to no one."""
