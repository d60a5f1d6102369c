"""What the window's start imports, which is most of the time that it takes."""

import subprocess
import sys

import pytest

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
