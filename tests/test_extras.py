import shlex
import sys
import tomllib
from pathlib import Path

import pytest

from clothsim.extras import REQUIREMENTS, install_command


def test_the_advice_names_what_the_extras_hold():
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    unmarked = {name: [line.split(";")[0] for line in lines] for name, lines in extras.items()}
    assert unmarked == REQUIREMENTS


@pytest.mark.skipif(sys.platform == "win32", reason="splits words as a POSIX shell does")
def test_the_advice_installs_into_this_environment_with_or_without_pip(monkeypatch):
    monkeypatch.setattr(sys, "executable", python := "/my env's/python")
    packages = REQUIREMENTS["peers"]
    monkeypatch.setattr("importlib.util.find_spec", lambda name: object())
    assert shlex.split(install_command("peers")) == [python, "-m", "pip", "install", *packages]
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    words = ["uv", "pip", "install", "--python", python, *packages]
    assert shlex.split(install_command("peers")) == words
