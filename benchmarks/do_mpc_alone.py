"""Set do-mpc up for our MPC's problem. It imports nothing of thermedge.

As a program, it reads a pickled `Posed` from a file, says when it is set up, and waits.
"""

import pickle
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import casadi as ca

QUIET = {"ipopt.print_level": 0, "ipopt.sb": "yes", "print_time": 0}


class Posed(NamedTuple):
    advance: ca.Function
    """From a state and an effort to the next state."""
    controlled: ca.Function
    breach: ca.Function
    """How far a step from one state to the next goes across the barrier."""
    steps: int
    period_s: float
    move_weight_c: float
    barrier_weight: float
    efforts: list[float]


def set_up(posed: Posed, targets_c: Callable[[], ca.DM | float]):
    with warnings.catch_warnings(action="ignore"):
        import do_mpc
    model = do_mpc.model.Model("discrete")
    state = model.set_variable("_x", "x", posed.advance.size_in(0))
    effort, target = model.set_variable("_u", "v"), model.set_variable("_tvp", "r")
    model.set_rhs("x", posed.advance(state, effort))
    model.setup()
    state, effort, target = model.x["x"], model.u["v"], model.tvp["r"]
    mpc = do_mpc.controller.MPC(model)
    mpc.set_param(n_horizon=posed.steps, t_step=posed.period_s, nlpsol_opts=QUIET)
    error = (posed.controlled(state) - target) ** 2
    mpc.set_objective(lterm=error, mterm=error)
    mpc.set_rterm(v=posed.move_weight_c**2)
    mpc.bounds["lower", "_u", "v"], mpc.bounds["upper", "_u", "v"] = posed.efforts
    breach = posed.breach(state, posed.advance(state, effort))
    mpc.set_nl_cons(
        "barrier", breach, ub=0, soft_constraint=True, penalty_term_cons=posed.barrier_weight**2
    )
    targets = mpc.get_tvp_template()

    def aim(_):
        targets.master = ca.DM.ones(targets.master.shape) * targets_c()
        return targets

    mpc.set_tvp_fun(aim)
    mpc.setup()
    return mpc


if __name__ == "__main__":
    controller = set_up(Posed(*pickle.loads(Path(sys.argv[1]).read_bytes())), lambda: 0.0)
    print(flush=True)
    input()
