"""drape.py FILE.npz: drops the `drape` scene on Warp's CPU with two threads, and with one."""

import os
import platform
import sys
import threading
from typing import Any

import numpy as np

import clothsim
from clothsim.model.editing import with_resolution

FRAMES = 60
_RESOLUTION = 32  # Enough vertices for a second thread to be started.


def drop(threads: int) -> dict[str, Any]:
    os.environ["CLOTHSIM_THREADS"] = str(threads)
    scene = with_resolution(clothsim.load_scene("drape"), _RESOLUTION)
    with clothsim.Simulation(scene, "warp", "cpu") as simulation:
        frames = []
        for _ in range(FRAMES):
            simulation.step()
            counts = simulation.contact_count, simulation.pair_count, simulation.crossing_count
            frames.append((simulation.positions.copy(), *counts))
        print(f"{platform.machine()}: {threads} thread(s) done", flush=True)
    return dict(
        zip(("positions", "contacts", "pairs", "crossings"), zip(*frames, strict=True), strict=True)
    )


if __name__ == "__main__":
    shared = drop(2)
    np.savez(sys.argv[1], **shared, threads=threading.active_count(), alone=drop(1)["positions"])
