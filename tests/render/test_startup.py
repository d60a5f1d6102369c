import signal
from types import SimpleNamespace

from clothsim.cli.interrupts import deferred_interrupt
from clothsim.render.gpu import startup


def test_on_a_mac_our_signal_handlers_outlast_pyglets(monkeypatch):
    options, taken = SimpleNamespace(), []

    def import_module(name):
        """What `pyglet.app` does there. It also picks its loop, once and for all."""
        assert (name, options.osx_alt_loop) == ("pyglet.app", True)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: taken.append(1))

    monkeypatch.setattr(startup, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(startup, "pyglet", SimpleNamespace(options=options))
    monkeypatch.setattr(startup, "importlib", SimpleNamespace(import_module=import_module))
    with deferred_interrupt() as interrupted:
        startup.configure_pyglet()
        signal.raise_signal(signal.SIGINT)
        signal.raise_signal(signal.SIGTERM)
        assert interrupted() and not taken
