import os
import shutil
import subprocess

import pytest
from app.desktop import App


@pytest.fixture
def display():
    """An X server for one test, so that no key or button stays down for the next."""
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool")
    reading, writing = os.pipe()
    # The window fits itself to the screen, and software drawing pays for every pixel.
    server = subprocess.Popen(
        ["Xvfb", "-displayfd", str(writing), "-screen", "0", "840x720x24", "-noreset"],
        pass_fds=[writing],
        stderr=subprocess.DEVNULL,
    )
    os.close(writing)
    with os.fdopen(reading) as pipe:
        number = pipe.readline().strip()
    assert number, "Xvfb did not start"
    yield f":{number}"
    server.terminate()
    server.wait()


@pytest.fixture
def launch(display, tmp_path):
    """Starts `clothsim ARGUMENTS` in an empty folder."""
    apps = []

    def start(*arguments):
        apps.append(App(display, tmp_path, *arguments))
        return apps[-1]

    yield start
    for app in apps:
        app.finish()


@pytest.fixture
def sheet(tmp_path):
    """A small scene file: a sheet that hangs from its top edge, faces the camera and settles."""
    path = tmp_path / "sheet.toml"
    path.write_text(
        """
        [world]
        drag = 6.0
        substeps = 12
        [camera]
        azimuth = 0
        elevation = 0
        [[cloth]]
        model = "springs"
        grid = { size = [1.0, 1.0], vertices = [9, 9] }
        rotate = [90, 0, 0]
        springs = { stiffness = 40.0, damping = 0.01, vertex_mass = 0.01 }
        pins = [{ box = [[-1, 0.49, -1], [1, 1, 1]] }]
        """
    )
    return path
