"""clothsim installed away from the checkout. The dependencies are this environment's."""

import json
import os
import shutil
import subprocess
import sysconfig
import venv
from pathlib import Path

import av
import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]


def call(*command, cwd):
    hidden = ("PYTHONPATH", "DISPLAY", "GIT_")
    environment = {key: value for key, value in os.environ.items() if not key.startswith(hidden)}
    finished = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout


@pytest.fixture(scope="module", params=["wheel", "git"])
def installed(request, tmp_path_factory):
    """The `bin` folder of an environment that holds clothsim, whose source is gone."""
    pytest.importorskip("hatchling")
    if request.param == "git" and not shutil.which("git"):
        pytest.skip("git is not installed")
    home = tmp_path_factory.mktemp(request.param)
    source = home / "source"
    for name in ("clothsim", "assets"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, source)

    prefix = home / "an environment"
    venv.create(prefix, symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", {"base": prefix, "platbase": prefix})
    # A plain path entry lends the packages, but not the editable install of the checkout.
    Path(paths["purelib"], "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    scripts = Path(paths["scripts"])
    pip = [scripts / "python", "-m", "pip"]
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir"]

    if request.param == "wheel":
        call(*pip, "wheel", *offline, source, cwd=home)
        (requirement,) = home.glob("*.whl")
    else:
        git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        for words in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "test"]):
            call(*git, *words, cwd=source)
        requirement = f"git+{source.as_uri()}"
    call(*pip, "install", *offline, "--ignore-installed", "--no-compile", requirement, cwd=home)
    source.rename(home / "gone")
    return scripts


def test_every_asset_and_shader_is_inside_the_package(installed, tmp_path):
    program = "from clothsim.resources import ASSETS; print(ASSETS)"
    assets = Path(call(installed / "python", "-c", program, cwd=tmp_path).strip())
    assert assets.is_relative_to(installed.parent.resolve())

    def files(folder):
        found = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
        return {path for path in found if "__pycache__" not in path.parts}

    assert files(assets) == files(ROOT / "assets")
    assert files(assets.parent) >= files(ROOT / "clothsim")


def test_it_runs_and_records(installed, tmp_path):
    options = ["default", "--backend", "numpy", "--resolution", "12", "--frames", "4"]
    call(installed / "clothsim", "run", *options, "--out", "a.npz", cwd=tmp_path)
    positions = np.load(tmp_path / "a.npz")["positions"]
    assert len(positions) == 5
    assert 0 < np.abs(positions[-1] - positions[0]).max() < 1

    call(installed / "clothsim", "record", *options, "--size=160x90", "--out=a.mp4", cwd=tmp_path)
    with av.open(tmp_path / "a.mp4") as video:
        pictures = [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]
    assert len(pictures) == 4
    assert pictures[-1].shape == (90, 160, 3)
    assert pictures[-1].std(axis=(0, 1)).max() > 5


def test_the_benchmarks_children_find_the_package(installed, tmp_path):
    options = ["--backend", "numpy", "--sizes", "8", "--json", "a.json"]
    call(installed / "clothsim", "bench", *options, cwd=tmp_path)
    (row,) = json.loads((tmp_path / "a.json").read_text())["results"]
    assert row["status"] == "ok"
