from concurrent.futures import Future

import pytest

from edge.commission.adaptation import Adaptation
from edge.model.bundle import load_bundle, shipped
from edge.storage.lessons import Window


@pytest.mark.parametrize(("scheduled", "hours"), [(False, 25), (True, 72)])
def test_a_rig_with_a_schedule_adapts_only_to_several_days(mocker, scheduled, hours):
    adapt = mocker.Mock(return_value=Future())
    adaptation = Adaptation(load_bundle(shipped("room")), Window(since_unix_s=5), adapt, scheduled)
    for hour in range(hours):
        adapt.assert_not_called()
        adaptation.advance(3600 * hour, 3600, [16 + 4 * (hour % 2)], misfits=False)
    adapt.assert_called_once_with(5)
