"""The docs against the product. `.ci/run_docs.py` also runs the README and the tutorial."""

import json
import pkgutil
import re

import click
import pytest

from edge.cli import main
from edge.config.spelling import choices
from edge.control.law import Reading, Reference, Zone
from edge.laws import build_law
from tests.processes import thermedge
from tests.rigs import ROOT, write_rig

SPEAKING = "*.md", "docs/*.md", "deploy/**/*.toml", "edge/**/*.py", "edge/**/*.toml"


def test_every_command_and_option_that_a_page_or_a_message_names_exists():
    names = "|".join(main.list_commands(click.Context(main)))
    text = "\n".join(path.read_text() for pattern in SPEAKING for path in ROOT.glob(pattern))
    mentions = re.findall(rf"(?:`|thermedge )({names})\b([^`\n]*)", text)
    assert len(mentions) > 100
    for name, rest in mentions:
        command = main.get_command(None, name)
        commands = [command, *getattr(command, "commands", {}).values()]
        known = {flag for one in commands for each in one.params for flag in each.opts}
        assert set(re.findall(r"--[a-z-]+", rest.partition(". ")[0])) <= known, name + rest


def test_the_code_that_the_equations_name_exists():
    pages = "".join((ROOT / "docs" / name).read_text() for name in ("theory.md", "guards.md"))
    paths = re.findall(r"`([\w.]+)`", " ".join(re.findall(r"^Code:.*?\.$", pages, re.M | re.S)))
    assert len(paths) > 40
    for path in paths:
        pkgutil.resolve_name(f"edge.{path}")


def test_every_link_and_every_section_that_the_code_names_exists():
    def anchor(heading):
        return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")

    links = [
        (page.parent / target if target else page, section)
        for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"))
        for target, section in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text())
    ]
    code = " ".join(" ".join(path.read_text().split()) for path in ROOT.glob("edge/**/*.py"))
    links += [(ROOT / b, anchor(a)) for a, b in re.findall(r'"([^"]+)" in (docs/\S+md)', code)]
    assert len(links) > 80
    for page, section in links:
        assert page.exists()
        if section:
            assert section in map(anchor, re.findall(r"^#+ (.*)", page.read_text(), re.M)), page


def test_the_reference_has_every_key_of_the_rig_file():
    code = " ".join(re.findall(r"`([^`]+)`", (ROOT / "docs/rig-file.md").read_text()))
    keys = {place.rpartition(".")[2] for place in choices() if place}
    assert keys <= set(re.findall(r"\w+", code))


def test_the_plant_and_the_law_of_the_architecture_page_run_together(tmp_path):
    page = (ROOT / "docs/architecture.md").read_text()
    (tmp_path / "mine.py").write_text("\n".join(re.findall(r"```python\n(.*?)```", page, re.S)))
    sim, control = {"plant": "mine.py:Kettle", "bundle": None}, {"law": "mine.py:Thermostat"}
    rig = write_rig(tmp_path, sim=sim, control=control)
    law, aim = build_law(f"{tmp_path}/mine.py:Thermostat", [Zone()], None), [Reference(60)]
    for time_s, readings in (0, [Reading("main", 0, 20)]), (2, []):
        assert law.update(time_s, readings, [1], aim).drives == (1,)
    outcome = json.loads(thermedge("simulate", rig, "--setpoint", 60, "--json"))
    assert outcome["fault"] is None
    assert outcome["final_error_c"] == pytest.approx(0, abs=1)
