"""CUDA's hand-written paths against the plain stages."""

import numpy as np
import pytest
from scenes import dome, fan, run, scene_of, sheet

from clothsim import Simulation, load_scene
from clothsim.backends import table
from clothsim.model.editing import with_values
from clothsim.physics.stages import layout
from clothsim.physics.system import System

pytest.importorskip("warp")
CUDA = ("warp", "cuda")
CLOTHS = [
    sheet(41, 23, pins=[{"vertices": [0, 40]}]),
    {"mesh": dome(15), "position": (0, 1, 0)},
    {"mesh": fan(), "position": (0, 2, 0)},
]


@pytest.fixture
def cuda():
    if not (found := table.availability(*CUDA)).available:
        pytest.skip(found.reason)


@pytest.mark.parametrize("multiprocessors", [1, 132])
def test_each_patch_holds_the_forces_that_its_vertices_gather(multiprocessors):
    from clothsim.backends.warp.patches import MOST_TRIANGLES, find_patches

    system = System(scene_of(*CLOTHS))
    tables, count, faces = (
        system.constant_tables(),
        system.contents.vertices,
        system.contents.triangles,
    )
    slots, crowded = tables["force_slots"], tables["crowded"]
    found = find_patches(system.assembly.positions, slots, crowded, faces, multiprocessors)
    assert sorted(found.vertices[found.vertices >= 0]) == list(range(count))
    for vertices, items, triangles in zip(
        found.vertices, found.crowded, found.triangles, strict=True
    ):
        entries = [vertices[vertices >= 0] + count * row for row in range(layout.GATHER_WIDTH)]
        extra = crowded[:, items[items >= 0]]
        assert np.array_equal(extra[layout.CROWDED_VERTEX], vertices[items >= 0])
        entries += [start + np.arange(length) for start, length in extra[layout.CROWDED_SLOTS :].T]
        entries = np.concatenate(entries)
        slot, place = np.divmod(found.force_slots[0, entries], MOST_TRIANGLES)
        assert np.array_equal(
            slot * faces + np.where(slot < 6, triangles[place], 0), slots[0, entries]
        )
    assert (found.crowded >= 0).sum() == crowded.shape[1] > 0


def test_the_fused_shell_matches_the_plain_stages(cuda, monkeypatch):
    scene = scene_of(*CLOTHS, wind=(1, 2, 0), substeps=31)
    with Simulation(scene, *CUDA) as simulation:
        assert simulation._stepper.engine._patches
    fused = run(scene, CUDA, 5)
    monkeypatch.setattr("clothsim.backends.warp.engine.find_patches", lambda *_: None)
    assert np.abs(fused - run(scene, CUDA, 5)).max() < 1e-5


@pytest.mark.parametrize(
    ("vertices", "substeps"), [((37, 5), 16), ((70, 131), 7), ((410, 333), 16)]
)
def test_the_tiled_grid_matches_the_plain_stencil(cuda, vertices, substeps):
    scene = with_values(
        load_scene("benchmark"), {"cloth.grid.vertices": vertices, "world.substeps": substeps}
    )
    assert np.abs(run(scene, CUDA, 5) - run(scene, ("numpy", "cpu"), 5)).max() < 5e-5
