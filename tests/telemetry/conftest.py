from contextlib import ExitStack, closing

import pytest

from tests.telemetry.support import Listener, settings_for


@pytest.fixture
def closed_later():
    with ExitStack() as stack:
        yield lambda thing: stack.enter_context(closing(thing))


@pytest.fixture
def listener(mosquitto, closed_later):
    return closed_later(Listener(settings_for(mosquitto))).ready()
