"""A model of Indian Pines, trained once."""

import pytest
from indian_pines import CUBE, DRAWN, TRUTH

from hsi_rvm import train


@pytest.fixture(scope="session")
def pines_model():
    return train(CUBE, TRUTH * DRAWN, validate=False).model
