"""Set up thermedge in `.venv`, then run it: `python bootstrap.py demo`, or `test`.

Further arguments go to `thermedge demo` or to pytest.
"""

import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
JOBS = {"demo": (".", ["edge", "demo"]), "test": (".[test]", ["pytest", "-n", "2"])}


def install(requirement: str) -> int:
    """pip keeps every wheel in TMPDIR until the end, and a Pi's /tmp may be too small for that."""
    pip = [PYTHON, "-m", "pip", "--disable-pip-version-check", "install", "--quiet"]
    with tempfile.TemporaryDirectory(dir=VENV) as scratch:
        environment = os.environ | {"TMPDIR": scratch}
        return subprocess.call([*pip, "--editable", requirement], cwd=ROOT, env=environment)


def main(arguments: list[str]) -> int:
    if not arguments or arguments[0] not in JOBS:
        sys.exit(__doc__)
    requirement, module = JOBS[arguments[0]]
    if not PYTHON.exists():
        venv.create(VENV, with_pip=True)
    print(f"Installing into {VENV}. The first time takes a minute or two.", flush=True)
    return install(requirement) or subprocess.call(
        [PYTHON, "-m", *module, *arguments[1:]], cwd=ROOT
    )


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
