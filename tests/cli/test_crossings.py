"""What `run` and `record` say about crossings."""

import numpy as np
import pytest

from clothsim import Simulation, load_scene
from clothsim.cli import main


def said(capsys, *words):
    assert main([*map(str, words), "--backend", "numpy"]) == 0
    return [line for line in capsys.readouterr().err.splitlines() if "crossing" in line]


@pytest.mark.parametrize("name", ["a.npz", "a.snapshot", "a.gif"])
def test_crossings_are_reported_at_the_start_and_when_they_have_gone(crossed, capsys, name):
    simulation = Simulation(load_scene(crossed), "numpy")
    counts = [simulation.crossing_count]
    for _ in range(15):
        simulation.step()
        counts.append(simulation.crossing_count)
    command = ["record", "--size", "32x32"] if name == "a.gif" else ["run"]
    first, last = said(capsys, *command, crossed, "--frames", 15, "--out", crossed.parent / name)
    assert f"starts with {counts[0]} crossings" in first
    assert f"came apart by frame {np.flatnonzero(counts)[-1] + 1};" in last
    assert last.endswith(f"the most was {max(counts)}, in frame {np.argmax(counts)}")


def test_crossings_that_are_pinned_in_place_are_left_at_the_end(crossed, capsys):
    pins = "pins = [{ box = [[-1, -1, -1], [1, 1, 1]] }]\ngrid ="
    crossed.write_text(crossed.read_text().replace("grid =", pins))
    count = Simulation(load_scene(crossed), "numpy").crossing_count
    words = ["run", crossed, "--out", crossed.parent / "a.npz", "--frames"]
    assert f"ends with {count} crossings" in said(capsys, *words, 2)[1]
    assert len(said(capsys, *words, 0)) == 1


def test_cloth_that_never_crosses_is_not_remarked_on(crossed, capsys):
    crossed.write_text(crossed.read_text().replace("0.115", "0.2"))
    assert not said(capsys, "run", crossed, "--frames", 2, "--out", crossed.parent / "a.npz")
