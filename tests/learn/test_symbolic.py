import pytest

from edge import load_controller
from edge.errors import InputError
from edge.messages import Command
from firmware_sim.plants.textbook import Cells
from tests.learn.support import thermedge


def test_a_log_of_labels_gives_the_papers_graph_and_a_controller(tmp_path):
    rows = [f"{u.upper()}; {y}" for u, y in zip(*Cells().excite(4000, 0), strict=True)]
    (tmp_path / "log.csv").write_text("\n".join(["A random run", "Input;Output", *rows]))
    thermedge("fit", tmp_path / "log.csv", "--structure", "symbolic", "--out", tmp_path / "b")
    controller, plant = load_controller(tmp_path / "b", law="symbolic"), Cells()
    assert controller.symbols.edges == [("1", "2"), ("2", "3"), ("2", "4"), ("3", "4")]
    for target in "3121":
        outputs = []
        for _ in range(30):
            plant.step(controller.step(plant.output, target))
            outputs.append(plant.output)
        assert outputs[5:] == [target] * 25
    for output, target, reason in (
        ("9", "1", "not a symbol"),
        ("1", "9", "never seen"),
        ("1", "4", "cannot be held"),
    ):
        with pytest.raises(InputError, match=reason):
            controller.step(output, target)


def test_a_staged_rig_is_commissioned_and_held_and_an_unknown_pattern_is_a_fault(start):
    rig = start("staged-cabinet")
    assert max(moment.true_c for moment in rig.commission()) < 85
    rig.command(Command(mode="on", setpoint_c=50))
    held = list(rig.play(2000))[300:]
    assert sum(45 < moment.true_c < 55 for moment in held) > 0.6 * len(held)
    assert all(38 < moment.true_c < 62 for moment in held)

    rig = start(
        "staged-cabinet", 60, faults=[{"kind": "unplug", "at_s": 200}], plant={"start_c": 70}
    )
    assert list(rig.play(400))[-1].drive == 0
    assert "not one of its bands" in rig.service.state.fault.what
