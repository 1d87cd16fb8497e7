"""Guard against the bias that feedback puts into a model trained on long forecasts.

Under feedback the coming drives answer the coming disturbances, and long forecasts learn to read
that as the plant's response. Errors a step or a few ahead are free of this bias, if the model of
the noise is right (Ljung, System Identification, 2nd ed., section 13.4). See "Closed loop" in
docs/theory.md.
"""

from dataclasses import replace

from edge.errors import InputError
from edge.learn.candidates import SLOW_MODE_RATIO, WALL_RATIO, Candidate, Trainer
from edge.learn.flaws import RINGS, UNSTABLE, WRONG_SIGN, Inspector
from edge.learn.network import Network
from edge.learn.skill import MORE_DATA
from edge.learn.structures import with_curve, with_tied_ambient
from edge.learn.train import train
from edge.learn.windows import Windows

SHORT_HORIZON = 6
SHORT_WINDOWS = 1500
CONFOUNDED = (
    "The data cannot give a model fit for control: the drive's own effect cannot be told from that "
    f"of disturbances. {MORE_DATA}"
)


def anchors(trainer: Trainer, delay: int) -> tuple[Network, Network]:
    """The best linear model of short forecasts, and the same with a curve if it earns one.

    A steady degree of ambient gives one degree, unless the data shows otherwise. That reveals a
    slow mass which the drive's own changes hardly do. `delay` may be false, so none is tried too.
    """
    few = replace(trainer, windows=trainer.windows.sparse(SHORT_WINDOWS // 3))
    starts = [
        few.start(few.layout(lags, each), ratio)
        for lags, ratio in ((3, SLOW_MODE_RATIO), (3, WALL_RATIO), (4, WALL_RATIO))
        for each in sorted({0, delay * (delay > 1)})
    ]
    trained = [train(start, few.windows, 20) for start in starts]
    stable = [each for each in trained if trainer.inspector.flaw(each) not in (UNSTABLE, RINGS)]
    straight = trainer.candidate(min(stable or trained, key=lambda n: n.error_c(few.windows)), 10)
    if (layout := straight.network.layout).ambient:
        tied = train(with_tied_ambient(few.start(layout, WALL_RATIO)), few.windows, 20)
        straight = _simpler(trainer.candidate(tied, 10), straight)
    if straight.flaw:
        raise InputError(WRONG_SIGN if straight.flaw == WRONG_SIGN else CONFOUNDED)
    curved = trainer.candidate(with_curve(straight.network), 10)
    return straight.network, _simpler(straight, curved).network


def check_identifiable(network: Network, short: Windows, inspector: Inspector) -> None:
    """A model trained on short forecasts must stay the same when trained on single steps.

    It does not if the drive is only a linear answer to the temperature, as under PI control at one
    setpoint. Plant and controller then cannot be told apart.
    """
    if not inspector.anchored_to(network).agrees(train(network, short.first_steps(1), 20)):
        raise InputError(CONFOUNDED)


def _simpler(simple: Candidate, rich: Candidate) -> Candidate:
    return rich if not rich.flaw and (simple.flaw or rich.beats(simple)) else simple
