"""Reach plugs with no keeper: to ask how they stand, or to switch them off."""

from collections.abc import Sequence
from contextlib import closing
from typing import NamedTuple

from edge.errors import InputError
from edge.hardware.board import Board
from edge.hardware.network import Connect
from edge.hardware.outputs import Plug
from edge.hardware.plugs.channel import PlugChannel

TRIES, WAIT_S, TRIES_IN_A_SEND = 80, 0.05, 20


class Standing(NamedTuple):
    plug: Plug
    on: bool
    silence: str | None
    """Why `on` is not known, if it is not."""


def survey(
    plugs: Sequence[Plug], connect: Connect, board: Board, switch_off: bool = False
) -> list[Standing]:
    """It waits up to four seconds. Raises InputError if the login cannot be read."""
    with closing(connect()) as network:
        channels = [PlugChannel(plug, network) for plug in plugs]
        network.start()
        connected = 0
        for _ in range(TRIES):
            for channel in channels if not network.problem else ():
                if connected % TRIES_IN_A_SEND == 0:
                    channel.send(0.0, channel.dialect.off() if switch_off else [])
            connected += not network.problem
            board.wait(WAIT_S)
            for channel in channels:
                channel.receive(0.0)
            if connected and not any(
                c.silence(0.0) or (switch_off and c.reported) for c in channels
            ):
                break
        return [Standing(c.dialect.plug, bool(c.reported), c.silence(0.0)) for c in channels]


def switch_off(plugs: Sequence[Plug], connect: Connect | None, board: Board) -> list[str]:
    """Return what could not be done."""
    if not (plugs and connect):
        return []
    try:
        standings = survey(plugs, connect, board, switch_off=True)
    except InputError as error:
        standings = [Standing(plug, True, str(error).rstrip(".")) for plug in plugs]
    return [
        f"Cannot tell that the plug {plug.name} is off: {silence}. If its timer works, it is off "
        f"within {plug.longest_on_s:g} s."
        if silence
        else f"The plug {plug.name} stays on when it is told off."
        for plug, on, silence in standings
        if on or silence
    ]
