import subprocess
import sys
import zipfile
from pathlib import Path

from hatchling.builders.sdist import SdistBuilder
from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parent.parent


def test_a_wheel_made_from_the_source_archive_holds_templates_and_tables(tmp_path):
    archive = next(SdistBuilder(str(ROOT)).build(directory=str(tmp_path)))
    subprocess.run(["tar", "xf", archive, "--strip-components=1"], cwd=tmp_path, check=True)
    wheel = next(WheelBuilder(str(tmp_path)).build(directory=str(tmp_path), versions=["standard"]))
    templates = [path for path in (ROOT / "templates").rglob("*") if path.is_file()]
    wanted = {f"trackgen/{path.relative_to(ROOT)}" for path in templates}
    assert wanted | {"trackgen/ancestors/calibration.json"} <= set(
        zipfile.ZipFile(wheel).namelist()
    )


def test_help_does_not_import_numpy():
    command = [sys.executable, "-X", "importtime", "-m", "trackgen", "build", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--reference" in done.stdout
    assert "numpy" not in done.stderr
