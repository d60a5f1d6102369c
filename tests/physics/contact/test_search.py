"""The list of pairs, against trying them all in float64."""

import numpy as np
import pytest
import trimesh
from scenes import WEIGHTLESS, scene_of, sheet

from clothsim import Simulation, Snapshot
from clothsim.geometry.topology import unique_edges
from clothsim.physics.stages.contact import rows

THICKNESS = 0.003


def pleated(rest, seed):
    """Flat but for a Z, whose first and last layers face the same way, at any angle."""
    angle = np.random.default_rng(seed).uniform(0, np.pi)
    along, across = np.array(
        [[np.cos(angle), 0, np.sin(angle)], [-np.sin(angle), 0, np.cos(angle)]]
    )
    way = rest @ along
    folded = np.clip(way, -0.03, 0.03)
    rise = (folded + 0.03) / 0.06 * 0.9 * THICKNESS
    return (
        np.outer(way - 2 * folded, along)
        + np.outer(rest @ across, across)
        + rise[:, None] * (0, 1, 0)
    )


def touching_faces(x, triangles):
    vertex, face = np.indices((len(x), len(triangles))).reshape(2, -1)
    near = np.linalg.norm(x[vertex] - x[triangles].mean(axis=1)[face], axis=1) < 0.03
    vertex, face = vertex[near], triangles[face[near]]
    gaps = np.linalg.norm(trimesh.triangles.closest_point(x[face], x[vertex]) - x[vertex], axis=1)
    return np.column_stack([vertex, face])[gaps < 1.2 * THICKNESS]


def touching_edges(x, triangles):
    edges = unique_edges(triangles)
    points = np.linspace(x[edges[:, 0]], x[edges[:, 1]], 7, axis=1)
    one, other = np.triu_indices(len(edges), 1)
    near = np.linalg.norm(points[one, 3] - points[other, 3], axis=1) < 0.03
    one, other = one[near], other[near]
    gaps = np.linalg.norm(points[one, :, None] - points[other, None], axis=-1).min(axis=(1, 2))
    return np.hstack([edges[one], edges[other]])[gaps < 1.2 * THICKNESS]


def name(nodes, is_edges):
    cut = 1 + is_edges
    return frozenset([frozenset(nodes[:cut]), frozenset(nodes[cut:])])


def check_list(simulation, rest, positions):
    stepper = simulation._driver.stepper
    assert not stepper.pace.thorough_frames
    count = int(stepper._counters[rows.PAIR_COUNT])
    is_live = stepper.engine.read("pairs", count)[rows.PAIR_CLEARANCE] < 1
    keys = stepper.engine.read("pair_keys", count).T[is_live].tolist()
    listed = {name(key[:4], key[4]) for key in keys}
    assert len(listed) == len(keys)
    for is_edges, find in enumerate([touching_faces, touching_edges]):
        nodes = find(positions, simulation.triangles)
        # Parts that are close at rest keep less than the thickness.
        sides = rest[nodes[:, : 1 + is_edges], None] - rest[nodes[:, None, 1 + is_edges :]]
        wanted = nodes[np.linalg.norm(sides, axis=-1).min(axis=(1, 2)) > 0.02]
        assert len(wanted) > 10
        assert {name(each, is_edges) for each in wanted.tolist()} <= listed


@pytest.mark.parametrize("seed", range(3))
def test_the_search_lists_each_touching_pair_once(fastest, seed):
    cloth = sheet(
        17, size=0.3, fabric={"thickness": THICKNESS, "stretch": 0.01, "shear": 0.01, "bending": 0}
    )
    with Simulation(scene_of(cloth, self_collision=True, **WEIGHTLESS), *fastest) as simulation:
        rest = simulation.positions.astype(float)
        start = pleated(rest, seed).astype(np.float32)
        simulation.restore(Snapshot(0, start, np.zeros_like(start)))
        simulation.step()
        check_list(simulation, rest, start.astype(float))


def test_a_partial_search_keeps_the_other_pairs(fastest):
    cloth = sheet(13, size=0.2, fabric={"thickness": THICKNESS, "stretch": 20, "shear": 2})
    above = cloth | {"position": (0.003, 1.1 * THICKNESS, 0.008)}
    scene = scene_of(cloth, above, self_collision=True, **WEIGHTLESS)
    with Simulation(scene, *fastest) as simulation:
        rest = simulation.positions.astype(float)
        rest[169:] += 1  # They are different cloths.
        flick = np.zeros_like(simulation.positions)
        flick[169 + 84, 1] = 0.6  # The middle of the upper one is thrown, and caught.
        simulation.restore(Snapshot(0, simulation.positions, flick))
        simulation.step()
        assert simulation._driver.stepper.engine.read("progress")[rows.PASSED] > 0
        check_list(simulation, rest, simulation.positions.astype(float))
