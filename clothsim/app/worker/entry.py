"""Starts a worker. It needs only the standard library, so the window can do this first of all."""

from multiprocessing.connection import Connection

from clothsim.app.garbage import postpone_collection
from clothsim.app.worker.process import ChildProcess


def start_worker() -> ChildProcess:
    """A process that imports the simulation, and then waits for a `messages.Start`."""
    return ChildProcess(_serve)


def _serve(connection: Connection) -> None:
    postpone_collection()
    from clothsim.app.worker.server import serve

    serve(connection)
