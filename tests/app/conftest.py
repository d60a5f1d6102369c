import os
import shutil
import sys

import pytest
from app.desktop import App, x_server

if sys.platform == "win32":
    from app.windows_desktop import WindowsApp as App


@pytest.fixture
def display():
    """An X server for one test, so that no key or button stays down for the next."""
    if sys.platform == "win32":
        if not os.environ.get("CLOTHSIM_TEST_DESKTOP"):
            pytest.skip("it takes the mouse and keyboard; set CLOTHSIM_TEST_DESKTOP=1 to allow it")
        yield ""
        return
    if sys.platform == "darwin":
        pytest.skip("nothing sends input to a Cocoa window")
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool")
    # The window fits itself to the screen, and software drawing pays for every pixel.
    with x_server(840, 720) as name:
        yield name


@pytest.fixture
def launch(display, tmp_path):
    """Starts `clothsim ARGUMENTS` in an empty folder."""
    apps = []

    def start(*arguments, **options):
        apps.append(App(display, tmp_path, *arguments, **options))
        return apps[-1]

    yield start
    for app in apps:
        app.finish()


@pytest.fixture
def settings(tmp_path, monkeypatch):
    """An empty folder in place of the one that holds the user's settings."""
    for variable in ("XDG_CONFIG_HOME", "WIN_PD_OVERRIDE_APPDATA"):
        monkeypatch.setenv(variable, str(tmp_path))
    (tmp_path / "clothsim").mkdir()
    return tmp_path / "clothsim"


@pytest.fixture
def sheet(tmp_path):
    """A small scene file: a sheet that hangs from its top edge, faces the camera and settles."""
    path = tmp_path / "sheet.toml"
    path.write_text(
        """
        [world]
        drag = 6.0
        self_collision = false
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
