"""The set-up scripts, in a stand-in project that installs offline in seconds."""

import importlib
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import psutil
import pytest

ROOT = Path(__file__).resolve().parents[2]

RUN = "scripts/run.cmd" if os.name == "nt" else "scripts/run"

PROJECT = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
BACKEND = """\
import shutil
def build_editable(folder, *_, **__):
    shutil.copy("clothsim-1-py3-none-any.whl", folder)
    return "clothsim-1-py3-none-any.whl"
"""
WHEEL = {
    "echo.py": "import os, sys\ndef main():\n    print(os.getcwd(), sys.argv[1:])\n    return 7\n",
    "clothsim-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: clothsim\nVersion: 1\n",
    "clothsim-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "clothsim-1.dist-info/entry_points.txt": "[console_scripts]\nclothsim = echo:main\n",
    "clothsim-1.dist-info/RECORD": "",
}


@pytest.fixture
def checkout(tmp_path):
    pytest.importorskip("ensurepip")
    checkout = tmp_path / "a checkout"
    shutil.copytree(ROOT / "scripts", checkout / "scripts")
    (checkout / "scripts/setup/system_packages.py").write_text("def provide(for_tests): pass")
    (checkout / "requirements").mkdir()
    (checkout / "requirements/run.txt").write_text("# nothing\n")
    (checkout / "pyproject.toml").write_text(PROJECT)
    (checkout / "backend.py").write_text(BACKEND)
    with zipfile.ZipFile(checkout / "clothsim-1-py3-none-any.whl", "w") as wheel:
        for name, text in WHEEL.items():
            wheel.writestr(name, text)
    return checkout


def start(checkout):
    return subprocess.Popen(
        [checkout / RUN, "two words", ""],
        cwd=checkout.parent,
        env={**os.environ, "PYTHON": sys.executable, "PIP_NO_INDEX": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def chatter(process, checkout):
    """Checks that the program got its arguments, directory and stdout, and gave its exit code."""
    output, errors = process.communicate(timeout=300)
    assert (process.returncode, output) == (7, f"{checkout.parent} ['two words', '']\n"), errors
    return errors


def test_set_up_survives_a_kill_and_a_race_and_follows_the_lock(checkout):
    with start(checkout) as killed:
        assert "making" in killed.stderr.readline()
        # On Windows, the shell does not become Python but waits for it.
        pythons = psutil.Process(killed.pid).children() if os.name == "nt" else []
        for process in [*pythons, killed]:
            process.kill()

    racing = [start(checkout), start(checkout)]
    assert sum("making" in chatter(process, checkout) for process in racing) == 1
    assert chatter(start(checkout), checkout) == ""

    (checkout / "requirements/run.txt").write_text("not a requirement\n")
    broken = start(checkout)
    output, errors = broken.communicate(timeout=300)
    assert (broken.returncode, output) == (2, "")
    assert "set-up: failed" in errors
    assert not (checkout / ".scripts-venv/installed.json").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="system packages are handled on Linux only")
@pytest.mark.parametrize("user", [0, 1000])
def test_root_installs_what_is_missing_and_others_are_told_how(user, tmp_path, monkeypatch, capfd):
    monkeypatch.syspath_prepend(ROOT / "scripts/setup")
    system_packages = importlib.import_module("system_packages")
    present = "libGL.so.1 libEGL_nvidia.so.0 libGLX_nvidia.so.0 libX11.so.6 libXext.so.6"
    programs = {
        "ldconfig": f"echo {present} libfontconfig.so.1",
        "apt-get": f'echo "$@" >> "{tmp_path}/calls"',
        "git": "",
        "xdotool": "",
    }
    for name, body in programs.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(os, "geteuid", lambda: user)

    system_packages.provide(for_tests=True)

    install = "install -y --no-install-recommends libegl1 xvfb\n"
    if user:
        assert capfd.readouterr().err.endswith(f"sudo apt-get update && sudo apt-get {install}")
        assert not (tmp_path / "calls").exists()
    else:
        assert (tmp_path / "calls").read_text() == f"update\n{install}"
