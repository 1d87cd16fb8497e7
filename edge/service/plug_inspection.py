"""What `thermedge check` hears from plugs and valves. It only asks, so it upsets no service."""

from collections.abc import Iterator

from edge.config.rig import Rig
from edge.hardware.board import Board
from edge.hardware.plugs.direct import survey
from edge.hardware.valves import direct
from edge.service.findings import Finding
from edge.service.plugs import PlugMap


def inspect_plugs(rig: Rig, board: Board) -> Iterator[Finding]:
    connect = PlugMap.of(rig).connector(board)
    for plug, on, silence in survey(rig.plugs, connect, board) if rig.plugs and connect else ():
        if silence:
            mend = f"Check its power, its topic ({plug.topic}), its format and the broker's ACL."
            yield Finding("error", plug.name, f"Its state is not known: {silence}.", mend)
        else:
            what = (
                f"It answers, and is {'on' if on else 'off'}. Its first pulse will test that, "
                f"left alone, it switches itself off within {plug.longest_on_s:g} s."
            )
            yield Finding("ok", plug.name, what)


def inspect_valves(rig: Rig, board: Board) -> Iterator[Finding]:
    """A plain number cannot be asked."""
    plug_map = PlugMap.of(rig)
    connect = plug_map.connector(board)
    heads = [valve for valve in rig.valves if valve.format != "number"]
    openings = direct.survey(heads, connect, board) if heads and connect else {}
    for valve in heads:
        for topic in valve.topics:
            if (opening := openings.get(topic)) is None:
                mend = "Check its battery, its topic, its format and the broker's ACL."
                yield Finding("error", valve.name, f"{topic} reports no opening.", mend)
            else:
                yield Finding("ok", valve.name, f"{topic} answers, and is {opening:.0%} open.")
    for valve in plug_map.valves:
        what = "It has no timer, so it stays open if the broker or this machine fails."
        mend = "Switch its supply with a relay or plug that `serves` its zone."
        yield Finding("warning", valve.name, what, mend)
