import json
import subprocess
import sys
import tomllib
import zipfile

from tests.rigs import ROOT

ON_A_PI = "20181003210633", "20180611200056", "25.9.23", "24.3.25", "2.0", "1.12"
"""Of what Raspberry Pi OS's extra index lists for flatbuffers: piwheels/packages, issue 639."""


def version_taken(requirement, wheels):
    pip = [sys.executable, "-m", "pip", "--isolated", "install", "--quiet", "--dry-run"]
    options = ["--ignore-installed", "--no-index", "--find-links", wheels, "--report", "-"]
    (taken,) = json.loads(subprocess.check_output([*pip, *options, requirement]))["install"]
    return taken["metadata"]["version"]


def test_pip_passes_over_the_flatbuffers_of_2018(tmp_path):
    for version in ON_A_PI:
        name = f"flatbuffers-{version}"
        with zipfile.ZipFile(tmp_path / f"{name}-py3-none-any.whl", "w") as wheel:
            metadata = f"Metadata-Version: 2.1\nName: flatbuffers\nVersion: {version}\n"
            wheel.writestr(f"{name}.dist-info/METADATA", metadata)
            wheel.writestr(f"{name}.dist-info/WHEEL", "Wheel-Version: 1.0\n")
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    (ours,) = (line for line in project["dependencies"] if line.startswith("flatbuffers"))
    assert version_taken("flatbuffers>=24", tmp_path) == "20181003210633"
    assert version_taken(ours, tmp_path) == "25.9.23"
