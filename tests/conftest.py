import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# The same examples on every run, and no verdict that depends on how busy the machine is.
settings.register_profile(
    "purecore", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("purecore")

collect_ignore_glob = ["*.pcore", "*.pct"]

pytest.register_assert_rewrite("tests.support")


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Tests leave nothing in the user's own cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def corpus():
    """The folder of public files that others wrote, which the project does not carry."""
    folder = os.environ.get("PURECORE_CORPUS")
    if not folder:
        pytest.skip("PURECORE_CORPUS does not name a folder of third-party samples")
    return Path(folder).resolve()
