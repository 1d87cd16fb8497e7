"""A heated block as an FMU of FMI 2 or 3, which PythonFMU exports."""

import subprocess
import sys
from pathlib import Path

SOURCE = """
import math
from {package} import Fmi{n}Causality as Is, Fmi{n}Slave, Fmi{n}Variability, {real} as Real

class Block{n}(Fmi{n}Slave):
    def __init__(self, **options):
        super().__init__(**options)
        self.power = self.load = 0.0
        self.air = self.block = 293.15
        self.mass = 50.0
        for name in "power", "air", "load":
            self.register_variable(Real(name, causality=Is.input))
        self.register_variable(Real("block", causality=Is.output))
        fixed = Fmi{n}Variability.fixed
        self.register_variable(Real("mass", causality=Is.parameter, variability=fixed))

    def do_step(self, time_s, step_s):
        steady = self.air + (self.power + self.load) / 0.5
        self.block = steady + (self.block - steady) * math.exp(-0.5 * step_s / self.mass)
        return True
"""
PORTS = {"drive": "power", "full_drive": 40, "unit": "K"}


def export(folder: Path, n: int) -> str:
    package, real = {2: ("pythonfmu", "Real"), 3: ("pythonfmu3", "Float64")}[n]
    (folder / f"block{n}.py").write_text(SOURCE.format(n=n, package=package, real=real))
    build = [sys.executable, "-m", package, "build", "-f", f"block{n}.py"]
    subprocess.run(build, cwd=folder, check=True)
    return str(folder / f"Block{n}.fmu")
