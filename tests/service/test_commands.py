"""Any commands in any order, on a rig with a scheduled zone, a plain one and a program."""

import tempfile
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

from edge.messages import Command
from edge.service.manual import Idle
from edge.storage.paths import RigPaths
from firmware_sim.scenario import open_scenario
from tests.rigs import HEATER_PID, make_rig, tables_of

RIG = make_rig(
    "two-zones",
    zones=[zone | {"pid": HEATER_PID} for zone in tables_of("two-zones")["zones"]],
    schedules=[{"zone": "left", "low_c": 45}, {"zone": "left", "away": True, "low_c": 40}],
    programs=[{"name": "warm", "steps": [{"to_c": 50, "soak_s": 600}]}],
)
CHANGES = st.sampled_from(
    [
        *({"mode": mode} for mode in ("on", "off")),
        *({"zone": zone} for zone in ("left", "right")),
        *({"zone": z, "zone_mode": m} for z in ("left", "right") for m in ("on", "off")),
        *({"preset": preset} for preset in ("schedule", "hold", "away")),
        {"setpoint_c": 55},
        {"drive": 0.3},
        {"drive": 0.3, "for_s": 3},
        {"for_s": 3},
        {"program": "warm"},
        {"program_action": "end"},
        {"holder": "me", "lease_s": 600},
    ]
)
COMMANDS = st.lists(CHANGES, min_size=1, max_size=3).map(
    lambda changes: Command(**{key: value for each in changes for key, value in each.items()})
)


@given(st.lists(COMMANDS, min_size=4, max_size=12))
def test_a_refusal_changes_nothing_and_each_zone_does_what_the_snapshot_says(commands):
    with (
        tempfile.TemporaryDirectory() as folder,
        open_scenario(RIG, RigPaths(Path(folder) / "rig.toml", simulated=True)) as rig,
    ):
        service = rig.service
        for command in commands:
            before = service.snapshot()
            if not service.obey(command).accepted:
                after = service.snapshot()
                assert structs.replace(after, host_unix_s=before.host_unix_s) == before
            list(rig.play(2))
            snapshot = service.snapshot()
            for zone in snapshot.zones:
                if snapshot.mode == "off" or zone.switched_off:
                    assert (zone.asked, zone.manual_drive) == (0, None)
                elif zone.following == "manual":
                    assert zone.asked == 0.3
                else:
                    assert zone.setpoint_c is not None
                    assert not isinstance(service.scheduler.law, Idle)
