"""The window's start: what it imports, which takes most of the time, and what it shows."""

import subprocess
import sys

import numpy as np
import pytest
from app.desktop import stalled, wait_for

_NEVER = "av matplotlib rich taichi torch trimesh"
_STAGES = {
    "before the worker starts": (
        "import argparse, clothsim.cli.play, clothsim.app.launch, clothsim.app.platform.display\n"
        "clothsim.cli.play.add_arguments(argparse.ArgumentParser())\n"
        "clothsim.cli._refuse_mistyped_command('flag')",
        "numpy pydantic pyglet.gl importlib.metadata",
    ),
    "the worker": (
        "import clothsim.app.worker.server\n"
        "simulation = clothsim.Simulation(clothsim.load_scene(), 'numpy')\n"
        "simulation.substep_limit = 2\n"  # Softened cloth needs tethers.
        "simulation.step()",
        f"{_NEVER} scipy PIL pyglet imgui_bundle warp",
    ),
    "the window": (
        "import pyglet\npyglet.options.shadow_window = False\nimport clothsim.app.window",
        f"{_NEVER} scipy warp pyglet.image clothsim.app.worker.server",
    ),
}


@pytest.mark.parametrize("stage", _STAGES)
def test_the_default_scene_starts_without_slow_imports(stage):
    script, unwanted = _STAGES[stage]
    command = [sys.executable, "-c", f"{script}\nimport sys\nprint(*sys.modules)"]
    imported = set(subprocess.check_output(command, text=True).split())
    assert "clothsim" in imported
    assert not imported & set(unwanted.split())


def test_the_scene_is_on_show_while_its_kernels_compile(launch, tmp_path, monkeypatch):
    pytest.importorskip("warp")
    monkeypatch.setenv("WARP_CACHE_PATH", str(tmp_path / "kernels"))
    app = launch("drape", "--backend", "warp", "--set", "cloth.color=#ff0000", backends=["warp"])

    def red_pixels():
        red, green, _ = np.array(app.picture(), int).T
        return np.count_nonzero(red > green + 80) > 5000

    with stalled(app.ask("session.incoming.pid")):
        wait_for(red_pixels, "the cloth")
        assert app.ask("session.frame") is None
