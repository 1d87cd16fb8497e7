"""Reach valves with no keeper: to ask how they stand, or to shut them."""

from collections.abc import Sequence
from contextlib import closing

from edge.errors import InputError
from edge.hardware.board import Board
from edge.hardware.network import Connect
from edge.hardware.outputs import Valve
from edge.hardware.valves.head import Head

TRIES, WAIT_S = 200, 0.05


def survey(
    valves: Sequence[Valve], connect: Connect, board: Board, shut: bool = False
) -> dict[str, float | None]:
    """The opening reported on each topic, within ten seconds. Raises InputError for a bad login."""
    with closing(connect()) as network:
        heads = {topic: Head(v, topic, network) for v in valves for topic in v.topics}
        network.start()
        for head in heads.values() if shut else ():
            head.tell(0.0)
        for _ in range(TRIES):
            for head in heads.values():
                head.step(0.0)
            if all(h.obeys if shut else h.reported is not None for h in heads.values()):
                break
            board.wait(WAIT_S)
        return {topic: head.reported for topic, head in heads.items()}


def shut(valves: Sequence[Valve], connect: Connect | None, board: Board) -> list[str]:
    """Return what could not be done."""
    if not (valves and connect):
        return []
    try:
        openings = survey(valves, connect, board, shut=True)
    except InputError as error:
        return [f"Cannot shut the valves. {error}"]
    return [
        f"Cannot tell that the valve {valve.name} is shut, and it has no timer."
        for valve in valves
        if any(openings[topic] != 0 for topic in valve.topics)
    ]
