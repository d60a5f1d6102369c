"""What the window remembers from one run to the next."""

import sys
from pathlib import Path

import pytest
from platformdirs.macos import MacOS
from platformdirs.unix import Unix
from platformdirs.windows import Windows

from clothsim.app.documents.drafts import Draft
from clothsim.app.documents.preferences import (
    Preferences,
    load_preferences,
    preferences_path,
    save_preferences,
)

VERSION_1 = """{"version": 1, "window_size": [900, 600], "panels_shown": false, "tab": "looks",
"quality": "low", "record_best": true, "hint_seen": true, "recent": ["/a/b.toml"]}"""


@pytest.fixture
def stored(settings):
    return settings / "window.json"


@pytest.mark.parametrize(
    "content", [b"", b"\xff\x00", b"[1]", b'{"window_size": [0, 1e99]}', VERSION_1[:50].encode()]
)
def test_damaged_preferences_are_ignored(stored, content):
    stored.write_bytes(content)
    assert load_preferences() == Preferences()


def test_preferences_of_version_1_load_and_an_unwritable_place_is_survived(stored):
    stored.write_text(VERSION_1)
    loaded = load_preferences()
    assert (loaded.window_size, loaded.tab, loaded.recent) == ((900, 600), "looks", ["/a/b.toml"])
    stored.unlink()
    stored.mkdir()
    save_preferences(loaded)
    assert load_preferences() == Preferences()


@pytest.mark.skipif(sys.platform == "win32", reason="it plays the other systems with POSIX paths")
@pytest.mark.parametrize(
    ("system", "xdg", "folder"),
    [
        (Unix, "", "/home/me/.config"),
        (Unix, "/xdg", "/xdg"),
        (MacOS, "", "/home/me/Library/Application Support"),
        (MacOS, "/xdg", "/xdg"),
        (Windows, "/xdg", "/CSIDL_APPDATA"),
    ],
)
def test_the_settings_are_where_the_first_release_kept_them(monkeypatch, system, xdg, folder):
    monkeypatch.setenv("HOME", "/home/me")
    monkeypatch.setenv("XDG_CONFIG_HOME", xdg)
    monkeypatch.setattr("platformdirs.PlatformDirs", system)
    monkeypatch.setattr("platformdirs.windows.get_win_folder", lambda name: f"/{name}")
    assert preferences_path() == Path(folder, "clothsim", "window.json")


def test_a_user_with_no_home_folder_gets_the_defaults(monkeypatch):
    pytest.importorskip("pwd")
    for variable in ("HOME", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setattr("pwd.getpwuid", {}.__getitem__)
    save_preferences(Preferences(tab="looks"))
    assert load_preferences() == Preferences() and Draft.abandoned() is None


def test_the_recent_files_are_the_last_eight_and_each_is_listed_once(tmp_path):
    preferences = Preferences()
    for name in "abcdefghijg":
        preferences.remember(tmp_path / name)
    assert "".join(Path(name).name for name in preferences.recent) == "gjihfedc"
