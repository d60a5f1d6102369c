import sys
from pathlib import Path

import pytest

from clothsim.app.naming import unused_path
from clothsim.cli import main, record

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux can lack a display")


@pytest.fixture(autouse=True)
def no_display(monkeypatch, tmp_path):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.chdir(tmp_path)


def test_a_bare_command_records_to_a_new_name(monkeypatch, capsys):
    calls = []
    monkeypatch.setattr(record, "record", lambda *arguments: calls.append(arguments) or 0)
    Path("default-001.mp4").touch()
    assert main([]) == 0
    assert [(opened.scene.name, path) for opened, path, *_ in calls] == [
        ("default", Path("default-002.mp4"))
    ]
    assert "no display" in capsys.readouterr().err


def test_a_named_scene_is_refused_with_the_alternative(capsys, tmp_path):
    assert main(["play", "benchmark"]) == 2
    assert "clothsim record" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["../up", "/", "", "a%d\0b", "x" * 500])
def test_any_scene_name_gives_a_plain_file_in_this_folder(name, tmp_path):
    unused_path(name, ".png").touch(exist_ok=False)
    unused_path(name, ".png").touch(exist_ok=False)
    assert len(list(tmp_path.iterdir())) == 2
