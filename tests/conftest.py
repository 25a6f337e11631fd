import os
import shutil

import pytest
from hypothesis import settings

from helpers import SAMPLE

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def private_environment(tmp_path_factory):
    """Keep the user's vector cache, git settings and terminal width out of the tests."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SKILLMERGE_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
        patch.setenv("COLUMNS", "80")
        yield


@pytest.fixture
def sample(tmp_path):
    """A copy of the sample registry, outside git."""
    return shutil.copytree(
        SAMPLE, tmp_path / "sample", ignore=shutil.ignore_patterns("__pycache__")
    )
