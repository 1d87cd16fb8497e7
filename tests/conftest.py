import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest
from hypothesis import settings

from edge.messages import Command
from edge.storage.paths import RigPaths
from firmware_sim.mosquitto import Mosquitto
from firmware_sim.scenario import open_scenario
from tests.processes import COMMAND
from tests.rigs import make_rig
from tests.telemetry.support import Listener, settings_for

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


@pytest.fixture
def spawn():
    """Start `thermedge` with these arguments. It is killed when the test ends."""
    started = []

    def start(*arguments, **options):
        started.append(subprocess.Popen([*COMMAND, *map(str, arguments)], text=True, **options))
        return started[-1]

    yield start
    for process in reversed(started):
        process.kill()
        process.communicate()


@pytest.fixture
def paths(tmp_path):
    return RigPaths(tmp_path / "rig.toml", simulated=True)


@pytest.fixture
def start(paths):
    """Open a service on a simulated board, in place of the last one, and switch it on."""
    with ExitStack() as stack:

        def start(kind, setpoint_c=None, law=None, tick_s=None, start_unix_s=None, **changes):
            stack.close()
            rig = make_rig(kind, **changes)
            scenario = stack.enter_context(open_scenario(rig, paths, tick_s, start_unix_s))
            if setpoint_c is not None:
                scenario.command(Command(mode="on", setpoint_c=setpoint_c, law=law))
            return scenario

        yield start


@pytest.fixture
def closed_later():
    with ExitStack() as stack:
        yield lambda thing: stack.enter_context(closing(thing))


@pytest.fixture
def side_by_side(program, tmp_path_factory):
    """Run trials that mostly wait at the same time, each with a folder, a broker and a listener."""

    def run(trial, folder):
        with (
            Mosquitto(folder, program=program("mosquitto")) as broker,
            closing(Listener(settings_for(broker))) as listener,
        ):
            trial(folder, broker, listener.ready())

    def side_by_side(*trials):
        folders = [tmp_path_factory.mktemp("trial") for _ in trials]
        with ThreadPoolExecutor(len(trials)) as pool:
            list(pool.map(run, trials, folders))

    return side_by_side


@pytest.fixture
def listener(mosquitto, closed_later):
    return closed_later(Listener(settings_for(mosquitto))).ready()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("THERMEDGE_NO_SKIP"):
        report.outcome = "failed"
    return report
