"""Errors that the user can mend. Each message gives the cause and the remedy."""

import re


class HsiRvmError(ValueError):
    """Bad input. The CLI prints the message without a traceback."""

    def __init__(self, message: str) -> None:
        # Messages quote files, and a damaged one can hold a word of any length.
        super().__init__(re.sub(r"(\S{200})\S{100,}(\S{100})", r"\1...\2", message))


class ConfigError(HsiRvmError):
    """A setting is unknown, missing or out of range."""


class KeywordError(ConfigError, TypeError):
    """A function was given a keyword that it does not have."""
