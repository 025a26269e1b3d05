"""What all tests share."""

import pytest
from hypothesis import HealthCheck, settings

import metacell_lab as ml

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
ml.settings.progress = False


@pytest.fixture(scope="session")
def _demo():
    return ml.datasets.demo()


@pytest.fixture
def demo(_demo):
    return _demo.copy()
