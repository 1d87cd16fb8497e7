"""The MPC's own problem, posed to acados as a real-time iteration: one SQP step in each period.

It needs a C compiler, and its own environment: `pip install comma-deps-acados`, and then
`pip install --force-reinstall --no-deps casadi==3.6.7` over the copy that comes with it.
"""

import contextlib
import ctypes
import os
import sys
import tempfile
import uuid
from pathlib import Path

import acados
import casadi as ca
import numpy as np

from benchmarks.rivals import Rival

os.environ["ACADOS_SOURCE_DIR"] = acados.DIR
os.environ["ACADOS_PYTHON_INTERFACE_PATH"] = acados.TEMPLATE_DIR
os.environ["TERA_PATH"] = acados.TERA_PATH
sys.path.append(str(Path(acados.TEMPLATE_DIR).parent))
for library in "blasfeo", "hpipm", "qpOASES_e", "acados":
    ctypes.CDLL(f"{acados.LIB_DIR}/lib{library}.so", ctypes.RTLD_GLOBAL)


class Acados(Rival):
    """It is spared the barrier, whose slacks would double its variables."""

    qp_solver = "FULL_CONDENSING_QPOASES"

    def set_up(self) -> None:
        from acados_template import AcadosOcp, AcadosOcpSolver

        posed, system, ocp = self.posed, self.system, AcadosOcp()
        state, effort = ca.SX.sym("x", system.size), ca.SX.sym("v")
        model, cost, limits, options = ocp.model, ocp.cost, ocp.constraints, ocp.solver_options
        model.name = f"rival{uuid.uuid4().hex}"  # a loaded library's name cannot be used again
        model.x, model.u, model.disc_dyn_expr = state, effort, posed.advance(state, effort)
        error = posed.controlled(state)
        change = posed.move_weight_c * (effort - state[system.past.start])
        cost.cost_type = cost.cost_type_e = "LINEAR_LS"
        cost.Vx = ca.evalf(ca.jacobian(ca.vertcat(error, change), state)).full()
        cost.Vu, cost.Vx_e = np.array([[0], [posed.move_weight_c]]), cost.Vx[:1]
        cost.W, cost.W_e, cost.yref, cost.yref_e = np.eye(2), np.eye(1), np.zeros(2), np.zeros(1)
        limits.idxbu, limits.x0 = np.array([0]), np.zeros(system.size)
        limits.lbu, limits.ubu = np.array(posed.efforts)[:, None]
        ocp.dims.N = options.tf = posed.steps  # each stage's cost is weighted by its length
        options.integrator_type, options.nlp_solver_type = "DISCRETE", "SQP_RTI"
        options.qp_solver, options.qp_solver_warm_start = self.qp_solver, 1
        options.qp_solver_iter_max = 1000
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            ocp.code_export_directory = folder
            self._solver = AcadosOcpSolver(ocp, verbose=False)

    def aim(self) -> None:
        for stage, target_c in enumerate(self.targets_c):
            wanted = [target_c, 0.0][: 1 + (stage < self.posed.steps)]
            self._solver.cost_set(stage, "yref", np.array(wanted))

    def decide(self, time_s, last, references):
        efforts = super().decide(time_s, last, references)
        self.compiled_times_s.append(self._solver.get_stats("time_tot").item())
        return efforts

    def solve(self, state, asked) -> float:
        solver, steps = self._solver, self.posed.steps
        if self.restarted:
            for stage in range(steps + 1):
                solver.set(stage, "x", state)
        return solver.solve_for_x0(state).item()


class AcadosHpipm(Acados):
    qp_solver = "PARTIAL_CONDENSING_HPIPM"
