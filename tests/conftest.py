import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# The same examples on every run, and no verdict that depends on how busy the machine is.
settings.register_profile(
    "purecore", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("purecore")

pytest.register_assert_rewrite("tests.support")


@pytest.fixture(scope="session")
def corpus():
    """The folder of public files that others wrote, which the project does not carry."""
    folder = os.environ.get("PURECORE_CORPUS")
    if not folder:
        pytest.skip("PURECORE_CORPUS does not name a folder of third-party samples")
    return Path(folder).resolve()
