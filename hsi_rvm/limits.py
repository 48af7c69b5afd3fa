"""The most that a file may claim or a job may hold. docs/formats.md lists them."""

from hsi_rvm.errors import HsiRvmError

SIDE = 1_000_000  # rows, and columns
PIXELS = 20_000_000_000
BANDS = 10_000
TRAINING_BANDS = 3_000  # whitening is cubic in them
CLASSES = 500
CLASS_ID = 2**31 - 2
LABELLED_PIXELS = 20_000_000
TRAINING_PIXELS = 3_000_000
SPECTRA = 3_000_000  # in a table
TABLE_BYTES = 128 * 2**20  # a CSV of spectra
SAMPLE_POINTS = 50_000
HELD_OUT_ROWS = 100_000  # in the files. They are the most doubted
CHIPS = 2_000  # on one page
TEXT_BYTES = 16 * 2**20  # a header, a config or a table of points
MODEL_BYTES = 512 * 2**20  # unpacked
DEFAULT_MEGABYTES = 1024  # for classifying


def check(count: int, limit: int, what: str, remedy: str) -> None:
    if count > limit:
        raise HsiRvmError(f"{what}: {count:,} is over the limit of {limit:,}. {remedy}")
