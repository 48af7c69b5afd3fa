"""Errors that the user can mend. Each message gives the cause and the remedy."""


class HsiRvmError(ValueError):
    """Bad input. The CLI prints the message without a traceback."""


class ConfigError(HsiRvmError):
    """A setting is unknown, missing or out of range."""
