"""What `auto` does with hardware that Warp lists but cannot use."""

from functools import cache
from types import SimpleNamespace

import pytest

from clothsim import ClothsimError, cli, load_scene
from clothsim.app.worker import messages, server
from clothsim.backends import registry
from clothsim.simulation import speeds

wp = pytest.importorskip("warp")


@pytest.fixture
def machine(monkeypatch):
    """Stands in for what the driver and the processor report. Taichi is left out."""
    features = pytest.importorskip("numpy._core._multiarray_umath").__cpu_features__
    pairs = tuple(pair for pair in registry._PREFERENCE if pair[0] != "taichi")
    monkeypatch.setattr(registry, "_PREFERENCE", pairs)
    monkeypatch.setattr(registry, "availability", cache(registry.availability.__wrapped__))
    monkeypatch.setattr(speeds, "chosen", registry.resolve)
    monkeypatch.setattr(wp, "get_cuda_toolkit_version", lambda: (13, 4))
    monkeypatch.setattr(wp, "get_cuda_supported_archs", lambda: [75, 80, 90])

    def build(arch=None, driver=None, f16c=True):
        gpu = SimpleNamespace(name="card", arch=arch)
        monkeypatch.setattr(wp, "get_cuda_driver_version", lambda: driver)
        monkeypatch.setattr(wp, "is_cuda_available", lambda: arch is not None)
        monkeypatch.setattr(wp, "get_device", lambda _: gpu)
        monkeypatch.setitem(features, "SSE2", True)
        monkeypatch.setitem(features, "F16C", f16c)

    return build


@pytest.mark.parametrize(
    ("hardware", "choice", "reasons"),
    [
        ({}, ("warp", "cpu"), []),
        ({"arch": 75, "driver": (13, 0)}, ("warp", "cuda"), []),
        ({"arch": 120, "driver": (14, 0), "f16c": False}, ("warp", "cuda"), []),
        ({"arch": 61, "driver": (13, 0)}, ("warp", "cpu"), ["capability 6.1 and Warp needs 7.5"]),
        ({"driver": (12, 8), "f16c": False}, ("numpy", "cpu"), ["CUDA 12.8", "AVX and F16C"]),
    ],
)
def test_auto_reaches_what_works_and_says_why(machine, hardware, choice, reasons):
    machine(**hardware)
    assert registry.resolve() == choice
    lines = registry.passed_over()
    assert all(reason in line for reason, line in zip(reasons, lines, strict=True))
    assert registry.passed_over(*choice) == []


def test_a_named_device_is_refused_with_the_reason(machine):
    machine(arch=61, driver=(13, 0))
    with pytest.raises(ClothsimError, match=r"compute capability 6\.1"):
        registry.resolve("warp", "cuda")


def test_a_command_says_it_once(machine, tmp_path, capsys):
    machine(f16c=False)
    words = ["run", "--resolution", "4", "--frames", "1", "--out", str(tmp_path / "a.npz")]
    assert cli.main(words) == 0
    assert capsys.readouterr().err.count("clothsim: Warp on CPU was passed over: this") == 1


def test_the_windows_worker_says_it(machine, monkeypatch):
    machine(f16c=False)
    monkeypatch.setattr(server._Server, "run", lambda *_: None)
    monkeypatch.setattr(server, "leave_a_core_for_drawing", lambda: None)
    start, sent = messages.Start(load_scene("benchmark"), "auto", "auto"), []
    server.serve(SimpleNamespace(recv=lambda: start, send=sent.append))
    (told,) = (message for message in sent if isinstance(message, messages.PassedOver))
    assert "F16C" in told.reason
