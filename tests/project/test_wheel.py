"""The wheel holds the whole product, and runs the main job outside the checkout without writing to itself."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def test_an_installed_wheel_runs_the_main_job(tmp_path):
    site = tmp_path / "site"
    options = ["--quiet", "--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check"]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, "--target", site, ROOT], check=True)
    installed = set(site.rglob("*"))

    def run(*arguments):
        environment = os.environ | {"PYTHONPATH": str(site)}
        command = [sys.executable, *arguments]
        return subprocess.run(command, cwd=tmp_path, env=environment, check=True, capture_output=True, text=True).stdout

    for package in ("femstring", "femstring_elements", "femstring_constraints"):
        assert (site / package / "py.typed").is_file()
    assert Path(run("-c", "import femstring; print(femstring.__file__)").strip()).is_relative_to(site)
    run("-m", "femstring", "examples", "sprung_mass")
    summary = json.loads(run("-m", "femstring", "run", "sprung_mass.toml", "--json"))
    sag = next(peak for peak in summary["peaks"] if (peak["quantity"], peak["component"]) == ("displacement", "y"))
    assert sag["min"] == pytest.approx(-2.4073e-3, rel=1e-3)
    assert set(site.rglob("*")) == installed
