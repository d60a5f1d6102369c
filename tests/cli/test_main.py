import argparse
import io
import os
import signal
import subprocess
import sys

import pytest

from clothsim.backends.registry import BACKENDS
from clothsim.cli import COMMANDS, info, main, options, play
from clothsim.cli.interrupts import deferred_interrupt


def test_help_loads_no_backend_gl_or_codec():
    script = (
        "import sys\n"
        "from clothsim.cli import COMMANDS, main\n"
        "assert not any([main(['--help']), *(main([name, '--help']) for name in COMMANDS)])\n"
        "heavy = {'warp', 'taichi', 'pyglet.gl', 'av', 'imgui_bundle'} & set(sys.modules)\n"
        "assert not heavy, heavy"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert all(f"usage: clothsim {name}" in result.stdout for name in COMMANDS)


@pytest.mark.parametrize(
    ("words", "scene", "backend"),
    [
        ([], "default", "auto"),
        (["benchmark"], "benchmark", "auto"),
        (["--backend", "NumPy"], "default", "numpy"),
        (["play", "mine.toml"], "mine.toml", "auto"),
    ],
)
def test_play_is_the_default_command(monkeypatch, words, scene, backend):
    calls = []
    monkeypatch.setattr(play, "run", lambda arguments: calls.append(arguments) or 7)
    assert main(words) == 7
    assert (calls[0].scene, calls[0].backend) == (scene, backend)


@pytest.mark.parametrize(("typed", "meant"), [("recrod", "record"), ("benchmrk", "benchmark")])
def test_a_mistyped_word_gets_the_nearest_spelling(capsys, typed, meant):
    assert main([typed, "--out", "a.mp4"]) == 2
    assert f"Did you mean '{meant}'?" in capsys.readouterr().err


def test_flags_edit_the_scene():
    parser = argparse.ArgumentParser()
    options.add_scene_options(parser)
    words = ["benchmark", "--resolution", "9", "--substeps", "5", "--set", "world.drag=0.5"]
    scene = options.opened_from(parser.parse_args(words)).scene
    assert (scene.resolution, scene.world.substeps, scene.world.drag) == (9, 5, 0.5)


def test_termination_is_an_interrupt(monkeypatch):
    monkeypatch.setattr(info, "run", lambda arguments: signal.raise_signal(signal.SIGTERM))
    before = signal.getsignal(signal.SIGTERM)
    assert main(["info"]) == 130
    assert signal.getsignal(signal.SIGTERM) == before


def test_only_the_third_interrupt_breaks_in():
    with deferred_interrupt() as interrupted:
        assert not interrupted()
        signal.raise_signal(signal.SIGINT)
        signal.raise_signal(signal.SIGINT)
        assert interrupted()
        with pytest.raises(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)


def test_info_reports_every_backend_even_if_one_crashes(tmp_path):
    for package in ("warp", "taichi"):
        (tmp_path / f"{package}.py").write_text("import os; os._exit(42)")
    search = os.pathsep.join([str(tmp_path), *sys.path])
    result = subprocess.run(
        [sys.executable, "-m", "clothsim", "info"],
        env={**os.environ, "PYTHONPATH": search},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    lines = {line.split()[0]: line for line in result.stdout.splitlines() if line}
    assert set(BACKENDS) <= set(lines)
    assert "exit status 42" in lines["warp"]
    assert "ready" in lines["numpy"]
    assert "OpenGL" in lines["GL"] and "missing" not in lines["GL"]


def test_a_pipe_in_a_narrow_code_page_takes_any_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pipe = io.TextIOWrapper(io.BytesIO(), "cp1252", "surrogateescape")  # As Windows opens one.
    monkeypatch.setattr(sys, "stdout", pipe)
    words = ["run", "--backend", "numpy", "--resolution", "4", "--frames", "1", "--out", "布é.npz"]
    assert main(words) == 0
    assert rb"\u5e03" + b"\xe9.npz" in pipe.buffer.getvalue()
    assert (tmp_path / "布é.npz").exists()


def test_without_imgui_the_window_says_what_to_install(monkeypatch, capsys):
    monkeypatch.setattr("clothsim.app.platform.display.missing_display", lambda: None)
    monkeypatch.setitem(sys.modules, "imgui_bundle", None)
    assert main([]) == 2
    assert "pip install imgui-bundle" in capsys.readouterr().err


def test_a_reader_that_has_gone_ends_the_command_in_silence():
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "wb") as pipe:
        command = [sys.executable, "-m", "clothsim", "--help"]
        environment = os.environ | {"PYTHONUNBUFFERED": ""}
        done = subprocess.run(command, env=environment, stdout=pipe, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (141, b"")
