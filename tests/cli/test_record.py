"""The options of `clothsim record` that choose how it looks."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from clothsim.cli import main
from clothsim.filming.shots import one_ahead

STILL = """
[world]
gravity = [0, 0, 0]
self_collision = false
[camera]
azimuth = 0
[[cloth]]
model = "springs"
grid = { vertices = 3 }
rotate = [90, 0, 0]
color = "#ff0000"
back_color = "#0000ff"
"""


def test_a_transparent_turntable_sees_the_back_half_way(tmp_path):
    (tmp_path / "still.toml").write_text(STILL)
    words = "record still.toml --backend numpy --frames 2 --size 96x64 --out a.png"
    options = "--turntable --transparent --quality low"
    command = [sys.executable, "-m", "clothsim", *words.split(), *options.split()]
    subprocess.run(command, cwd=tmp_path, check=True)
    front, back = (np.asarray(Image.open(tmp_path / f"a_000{n}.png")) for n in (0, 1))
    assert front[32, 48, :3].argmax() == 0 and back[32, 48, :3].argmax() == 2
    assert (front[32, 48, 3], front[0, 0, 3]) == (255, 0)


def test_an_mp4_cannot_be_transparent(tmp_path, capsys):
    out = str(tmp_path / "a.mp4")
    assert main(["record", "flag", "--out", out, "--size", "1080p", "--transparent"]) == 2
    assert "NAME.png" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_a_recording_shows_a_tear(tmp_path):
    pins = """
    fabric = { stretch = 50, breaking_strain = 0.2 }
    [[cloth.pins]]
    box = [[-1, 0.49, -1], [1, 1, 1]]
    [[cloth.pins]]
    box = [[-1, -1, -1], [1, -0.49, 1]]
    keyframes = [{ time = 0.1, move = [0, -0.6, 0] }]
    """
    scene = STILL.replace("vertices = 3", "vertices = 6").replace("springs", "shell") + pins
    (tmp_path / "rip.toml").write_text(scene)
    words = "record rip.toml --backend numpy --frames 9 --size 96x96 --out a.png"
    options = "--transparent --quality low --view speed"
    command = [sys.executable, "-m", "clothsim", *words.split(), *options.split()]
    subprocess.run(command, cwd=tmp_path, check=True)
    # Down the middle, how often the cloth begins.
    columns = (np.asarray(Image.open(tmp_path / f"a_000{n}.png"))[:, 48, 3] == 255 for n in (0, 8))
    whole, torn = ((np.diff(column, prepend=0) == 1).sum() for column in columns)
    assert torn > whole


def test_the_next_shot_is_made_meanwhile_and_its_failure_waits_its_turn():
    begun = threading.Event()

    def shots():
        yield "first"
        begun.set()
        yield "second"
        raise ValueError("third")

    with ThreadPoolExecutor(1) as thread:
        ahead = one_ahead(shots(), thread)
        assert next(ahead) == "first" and begun.wait(60)
        assert next(ahead) == "second"
        with pytest.raises(ValueError, match="third"):
            next(ahead)
