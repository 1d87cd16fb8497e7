"""What a rig had learned in use opens whole. The file is never rewritten."""

import shutil
from pathlib import Path

import pytest

from edge.messages import Command


def test_format_1_is_for_the_same_wiring_and_gives_back_all_that_it_holds(start, paths):
    paths.folder.mkdir(parents=True)
    shutil.copy(Path(__file__).parent / "lessons-1/learned.json", paths.lessons)
    unknown = {"sim": {"bundle": None}, "control": {"adapt": True}}
    rig = start("heater", start_unix_s=1_800_003_600.0, **unknown)
    rig.command(Command(mode="on", setpoint_c=60))
    learner = rig.service.models.learner
    assert learner.lessons.beliefs["main"].heating.rate == pytest.approx(40 / 45, rel=0.3)
    assert learner.lessons.gathered.waited_s == pytest.approx(300, abs=2)
    assert learner.patterns["ambient"].values.tolist() == [12.5] * 3
