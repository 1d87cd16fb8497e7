import subprocess
import sys

from tests.rigs import ROOT


def test_systemd_finds_nothing_wrong(tmp_path, program):
    for unit in (ROOT / "systemd").iterdir():
        text = unit.read_text().replace("/opt/thermedge/bin/thermedge", sys.executable)
        (tmp_path / unit.name).write_text(text)
    units = tmp_path / "thermedge@oven.service", tmp_path / "thermedge-dashboard.service"
    done = subprocess.run(
        [program("systemd-analyze"), "verify", *units], capture_output=True, text=True
    )
    assert done.returncode == 0
    assert "thermedge" not in done.stderr
