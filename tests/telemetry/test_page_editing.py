"""Writing programs and changing the week on a phone."""

import re

import pytest

from edge.messages import Edit
from tests.telemetry.support import until


def field(page, name, n=0):
    return page.locator(f"#draft [name={name}]").nth(n)


def test_a_program_is_written_drawn_run_and_changed_as_it_runs(page, dashboard, run):
    rig = run(programs=[])
    page.goto(dashboard.url)
    page.tap("#units >> text=°F")
    page.tap("#new-program")
    for name, text in {"name": "mash", "to_c": "104", "soak_s": "1h30m"}.items():
        field(page, name).fill(text)
    page.tap("text=Add a step")
    field(page, "to_c", 1).fill("400")
    field(page, "rate_c_per_min", 1).fill("540")
    page.tap("#save")
    page.expect("#edit-answer").to_have_text(
        "In the program mash: A setpoint of 400 °F is outside 38.0 to 224.0 °F, "
        "which the limits of the zone main allow."
    )
    field(page, "to_c", 1).fill("60 C")
    page.tap("#save", trial=True)
    page.dispatch_event("#save", "click")  # which leaves the focus in the field
    page.expect("#profile").to_contain_text(re.compile("104 °F140 °FAt least 1 h 34 min"))
    assert [step[:3] for step in rig.service.rig.programs[0].unrolled()] == [
        (40, None, 5400),
        (60, 5, 0),
    ]

    page.tap("#start button")
    page.expect("#progress").to_contain_text("Step 1 of 2")
    page.tap("#edit-program")
    (handle := page.locator(".handle").last).scroll_into_view_if_needed()
    box, session = handle.bounding_box(), page.context.new_cdp_session(page)
    for kind, by in ("touchStart", 0), ("touchMove", 20), ("touchMove", 36), ("touchEnd", None):
        points = [] if by is None else [{"x": box["x"] + 9, "y": box["y"] + 9 + by}]
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    until(lambda: field(page, "to_c", 1).input_value() != "140 °F")
    shown_f = float(field(page, "to_c", 1).input_value().removesuffix(" °F"))
    start_f = float(re.search(r"from (\S+) °F", page.text_content("#draft"))[1])
    assert shown_f == pytest.approx(140 - (140 - start_f) / 4, abs=1.5)  # a quarter of its height
    page.tap("#save")
    page.expect("#edit-answer").to_have_text("Changed the program mash.")
    assert rig.service.setpoints.run.steps[1].to_c == pytest.approx((shown_f - 32) / 1.8, abs=1e-3)


def test_the_week_is_shown_changed_and_undone_and_two_editors_do_not_collide(page, dashboard, run):
    rig, monday = run("den", "room"), "#week .day:first-child"
    page.goto(dashboard.url)
    page.expect(monday).to_have_text("Mon16°00:0020°06:3016°22:00")
    page.tap("#edit-schedule")
    field(page, "from", 1).fill("7am")
    field(page, "low_c", 1).fill("21,5")
    with rig.held:
        rig.service.editor.edit(Edit(programs={"day-night": None}), rig.service.replan)
    page.expect("#edited").to_contain_text("the program day-night")
    page.tap("#save")
    page.expect("#edit-answer").to_contain_text("changed meanwhile")
    last = page.request.get(f"{dashboard.url}api/rigs?rig=den-sim").json()
    page.route("**/api/rigs?*", lambda route: route.fulfill(json=last))  # no snapshot tells of it
    page.tap("#save")
    page.expect(monday).to_have_text("Mon16°00:0021.5°07:0016°22:00")
    page.dblclick("#undo")
    page.expect(monday).to_have_text("Mon16°00:0020°06:3016°22:00")
    page.expect("#undo").to_be_enabled()
    assert not rig.service.rig.programs
    page.tap("#discard")
    page.expect("#shown-program").to_have_text("day-night")


def test_a_rig_that_takes_no_commands_takes_no_edits(page, dashboard, run):
    rig = run(commands=False)
    page.goto(dashboard.url)
    page.expect("#profile").to_contain_text("At least")
    page.expect("#new-program").to_be_disabled()
    sent = page.request.post(f"{dashboard.url}api/edit?rig=oven-sim", data={"schedules": []})
    assert "commands = true" in sent.json()["reason"]
    assert not rig.paths.edits.exists()
