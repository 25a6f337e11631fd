import shutil

import pytest

from helpers import SAMPLE, run


@pytest.fixture(scope="session")
def merged_once(tmp_path_factory):
    root = tmp_path_factory.mktemp("merged") / "sample"
    shutil.copytree(SAMPLE, root, ignore=shutil.ignore_patterns("__pycache__"))
    logs = "loki-logs,splunk-search,cloudwatch-logs,kibana-log-search"
    run("apply", root, "--merge", logs, "--into", "log-query")
    run("apply", root, "--all")
    return root


@pytest.fixture
def merged(merged_once, tmp_path):
    """The sample with its three clusters merged; the log skills are now log-query."""
    return shutil.copytree(merged_once, tmp_path / "merged")


@pytest.fixture
def accepted(sample):
    """The sample with its collisions in a baseline."""
    run("check", sample, "--update-baseline")
    return sample
