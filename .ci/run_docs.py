"""Run the `sh` and `python` blocks of a page in order, in the current folder.

Blocks marked `console` need hardware or a second terminal, and are left out.
"""

import re
import subprocess
import sys
from pathlib import Path

from firmware_sim.mosquitto import Mosquitto

page = Path(sys.argv[1]).read_text()
with Mosquitto(Path.cwd(), program="/usr/sbin/mosquitto") as broker:
    for language, code in re.findall(r"^```(sh|python)\n(.*?)^```", page, re.DOTALL | re.MULTILINE):
        for part in code.splitlines() if language == "sh" else [code]:
            subprocess.run(["bash" if language == "sh" else "python", "-c", part], check=True)
            for rig in Path().glob("*.toml"):  # point a new rig file at this broker
                address = f'host = "{broker.host}"\nport = {broker.port}'
                rig.write_text(rig.read_text().replace('host = "localhost"', address))
