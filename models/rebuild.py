"""Rebuild the shipped bundles: `python models/rebuild.py [NAME]...`, or with no name all of them.

Each is what `thermedge commission --sim` gives for the template or example of its name.
micro-tec is what `thermedge tune` gives for the PCR example.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from edge.cli.init import KINDS, template
from edge.model.bundle import load_bundle
from edge.storage.paths import RigPaths

MODELS = Path(__file__).resolve().parent
EXAMPLES = {
    "coil": MODELS.parent / "deploy/examples/coil.toml",
    "micro-tec": MODELS.parent / "deploy/examples/pcr.toml",
}


def thermedge(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "edge", *map(str, arguments)], check=True)


def rebuild(kind: str, rig: Path) -> None:
    text = template(kind).decode() if kind in KINDS else EXAMPLES[kind].read_text()
    rig.write_text(text.replace(f'\nbundle = "{kind}"', "\n#"))
    thermedge("tune" if kind == "micro-tec" else "commission", rig, "--sim")
    load_bundle(RigPaths(rig, simulated=True).bundle).save(MODELS / kind)


if __name__ == "__main__":
    for kind in sys.argv[1:] or [*KINDS, *EXAMPLES]:
        with tempfile.TemporaryDirectory() as scratch:
            rebuild(kind, Path(scratch) / f"{kind}.toml")
