"""Rebuild the shipped bundles: `python models/rebuild.py [heater] [room] [tec]`.

Each is what `thermedge init KIND` and `thermedge commission --sim` give.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from edge.cli.init import KINDS
from edge.model.bundle import load_bundle
from edge.service.home import Home


def thermedge(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "edge", *map(str, arguments)], check=True)


if __name__ == "__main__":
    for kind in sys.argv[1:] or KINDS:
        with tempfile.TemporaryDirectory() as scratch:
            rig = Path(scratch) / f"{kind}.toml"
            thermedge("init", kind, rig)
            rig.write_text(rig.read_text().replace(f'\nbundle = "{kind}"', "\n#"))
            thermedge("commission", rig, "--sim")
            load_bundle(Home(rig, simulated=True).bundle).save(Path(__file__).parent / kind)
