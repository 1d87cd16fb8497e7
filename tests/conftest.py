import os
import shutil

import pytest
from hypothesis import settings

from firmware_sim.mosquitto import Mosquitto

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def program():
    """Find an outside program, or skip the test. CI allows no skip."""

    def find(name):
        path = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], "/usr/sbin"]))
        return path or pytest.skip(f"{name} is not installed")

    return find


@pytest.fixture
def mosquitto(program, tmp_path_factory):
    """A running broker that takes anonymous clients at its `host` and `port`."""
    with Mosquitto(tmp_path_factory.mktemp("mosquitto"), program=program("mosquitto")) as broker:
        yield broker


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("THERMEDGE_NO_SKIP"):
        report.outcome = "failed"
    return report
