"""What `thermedge check` hears from the broker and the wireless nodes."""

import itertools
import statistics
import time
from collections import defaultdict
from collections.abc import Generator
from contextlib import closing

from edge.config.rig import Rig
from edge.hardware.board import Board, VirtualBoard
from edge.hardware.sampler import Sample, Sampler
from edge.hardware.sensors import Node
from edge.hardware.windows import Contact, WirelessWindow
from edge.service.findings import Finding, Level
from edge.telemetry.connection import Connection
from edge.telemetry.nodes import NO_TEMPERATURE, node_handlers

BROKER_WAIT_S = 2.0
REPORTS_WANTED = 3


def inspect_broker(rig: Rig, board: Board, listen_s: float) -> Generator[Finding, None, bool]:
    """Returns whether any node gave a humidity."""
    assert rig.mqtt
    parts = () if isinstance(board, VirtualBoard) else (*rig.sensors, *rig.windows)
    nodes = [part for part in parts if isinstance(part, Node)]
    sampler = Sampler(nodes, board, [part for part in parts if isinstance(part, WirelessWindow)])
    with closing(Connection(rig.mqtt)) as connection:
        for where, handler in node_handlers(nodes, sampler):
            connection.subscribe(where, handler)
        connection.start()
        if not connection.wait(BROKER_WAIT_S):
            mend = "Start Mosquitto, or correct or remove the [mqtt] table."
            yield Finding(
                "error" if nodes else "warning", "broker", f"It {connection.problem}.", mend
            )
            return False
        yield Finding("ok", "broker", "It accepts the connection.")
        heard = _listen(sampler, listen_s)
    for node in nodes:
        yield _judge_node(
            rig, node, heard[node.name], sampler.channels[node.name].problem, listen_s
        )
    yield from map(judge_contact, sampler.contacts)
    return any(s.humidity_percent is not None for samples in heard.values() for s in samples)


def judge_contact(contact: Contact) -> Finding:
    name = contact.window.name
    if contact.problem:
        return Finding("error", name, f"It is of no use: {contact.problem}.", "Correct its table.")
    if contact.open is None:
        return Finding("warning", name, "It was not heard.", "Open and close it during `check`.")
    if contact.open:
        return Finding("warning", name, "It reads open.", "If it is closed, check it or `invert`.")
    return Finding("ok", name, "It reads closed.")


def _listen(sampler: Sampler, listen_s: float) -> dict[str, list[Sample]]:
    heard: dict[str, list[Sample]] = defaultdict(list)
    end_s = time.monotonic() + listen_s
    while time.monotonic() < end_s and (
        any(len(heard[name]) < REPORTS_WANTED for name in sampler.channels)
        or any(contact.open is None for contact in sampler.contacts)
    ):
        time.sleep(0.05)
        for sample in sampler.poll():
            heard[sample.sensor].append(sample._replace(time_s=time.monotonic()))
    return heard


def _judge_node(
    rig: Rig, node: Node, samples: list[Sample], problem: str, listen_s: float
) -> Finding:
    if problem and not (samples and problem.startswith(NO_TEMPERATURE)):
        mend = "Correct its topic, format or match."
        return Finding("error", node.name, f"On {node.topic}, {problem}.", mend)
    if len(samples) < 2:
        what = f"It reported {len(samples)} time(s) in {listen_s:g} s."
        level: Level = "error" if listen_s > 2 * node.stale_s else "warning"
        return Finding(level, node.name, what, "Check its topic and battery, or --listen longer.")
    pairs = list(itertools.pairwise(samples))
    interval_s = statistics.median(b.time_s - a.time_s for a, b in pairs)
    step_c = min(filter(None, (abs(b.value_c - a.value_c) for a, b in pairs)), default=None)
    what = f"It reports every {interval_s:.3g} s" + (
        f", in steps of {step_c:.2g} {node.shown_unit}".rstrip() + "." if step_c else "."
    )
    longest_s = node.stale_s / 2
    if node.in_a_zone:
        longest_s = min(longest_s, rig.zone(node.zone).respond_s)
    if interval_s > longest_s:
        mend = (
            f"That is too slow for this rig. Set {node.interval_setting} to {longest_s:g} s or "
            "less; it must be under half of stale_s, and under the zone's respond_s."
        )
        return Finding("error", node.name, what, mend)
    return Finding("ok", node.name, what)
