"""Run the `sh` and `python` blocks of a page in order, in the current folder.

Blocks marked `console` need hardware or a second terminal, and are left out.
"""

import re
import subprocess
import sys
from pathlib import Path

page = Path(sys.argv[1]).read_text()
for language, code in re.findall(r"^```(sh|python)\n(.*?)^```", page, re.DOTALL | re.MULTILINE):
    subprocess.run(
        ["bash", "-ec", code] if language == "sh" else ["python", "-c", code], check=True
    )
