"""Seeded scenes of hard contact: layers, pins, gales and fast colliders.

Each is pushed for a second and then left alone for two. Run this file to try many:

    python tests/physics/contact/hard_scenes.py --count 200
"""

import argparse
from typing import NamedTuple

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

from clothsim import Mesh, Simulation, load_scene
from clothsim.geometry.measures import crossings
from clothsim.model.motion import transformed

PUSHED_FRAMES, CALM_FRAMES = 60, 120
FABRICS = ("silk", "cotton", "jersey", "wool", "denim", "leather", "rubber")
CENTRE = np.array([0, 0.7, 0])


class Outcome(NamedTuple):
    """Crossings by the float64 judge: the most in any frame, and those left at the end."""

    worst: int
    last: int
    worst_with_colliders: int
    last_with_colliders: int


def direction(random):
    vector = random.normal(size=3)
    return vector / np.linalg.norm(vector)


def layers(random):
    """Parallel sheets, 6 to 50 mm apart, that lie flat, hang upright or lean."""
    tilt = random.choice([0, 90, random.uniform(0, 90)])
    normal = Rotation.from_euler("x", tilt, degrees=True).apply((0, 1, 0))
    pinned, place, cloths = random.random() < 0.65, CENTRE, []
    for _ in range(random.integers(1, 5)):
        columns, rows = random.integers(8, 17, 2).tolist()
        holds = [[0], [0, columns - 1], list(range(columns)), []][random.integers(4)]
        cloths.append(
            {
                "grid": {"vertices": (columns, rows), "size": random.uniform(0.4, 0.9, 2).tolist()},
                "rotate": (float(tilt), 0, 0),
                "position": place.tolist(),
                "fabric": {
                    "preset": str(random.choice(FABRICS)),
                    "thickness": float(0.0002 * 20 ** random.random()),
                },
                "pins": [{"vertices": holds}] if pinned and holds else [],
            }
        )
        place = place + normal * random.uniform(0.006, 0.05)
    return cloths


def projectile(random):
    """A collider that starts clear of the cloth, flies through where it was, and stops."""
    shape = str(random.choice(["sphere", "capsule", "box", "mesh"]))
    lump = trimesh.creation.icosphere(1)
    size = {
        "sphere": {"radius": random.uniform(0.04, 0.2)},
        "capsule": {"radius": random.uniform(0.02, 0.1), "length": random.uniform(0.1, 0.4)},
        "box": {"size": random.uniform(0.04, 0.3, 3).tolist()},
        "mesh": {"mesh": Mesh(lump.vertices * random.uniform(0.05, 0.18, 3), lump.faces)},
    }[shape]
    heading = direction(random) * (1, 0.35, 1)
    heading /= np.linalg.norm(heading)
    aim = CENTRE + random.uniform(-0.2, 0.2, 3) - (0, 0.1, 0)
    speed = random.uniform(1, 10)
    seconds = min(random.uniform(1.2, 2.0) / speed, PUSHED_FRAMES / 60)
    return size | {
        "shape": shape,
        "friction": random.uniform(0.1, 0.8),
        "position": (aim - 1.05 * heading).tolist(),
        "rotate": random.uniform(0, 180, 3).tolist(),
        "keyframes": [{"time": seconds, "move": (heading * speed * seconds).tolist()}],
    }


def hard_scene(seed):
    random = np.random.default_rng(seed)
    cloths = layers(random)
    wind = direction(random) * (1, 0.3, 1) * random.uniform(0, 25) * (random.random() < 0.6)
    colliders = [{"shape": "plane"}] + [projectile(random) for _ in range(random.integers(3))]
    return load_scene({"world": {"wind": wind.tolist()}, "cloth": cloths, "collider": colliders})


def judged(simulation):
    """The cloth's crossings with itself, and with itself or a mesh collider."""
    points, triangles = simulation.positions, simulation.triangles
    vertices = len(points)
    for collider, pose in zip(simulation.scene.collider, simulation.collider_poses, strict=True):
        if collider.mesh:
            triangles = np.vstack([triangles, collider.mesh.triangles + len(points)])
            points = np.vstack([points, transformed(collider.mesh.positions, pose)])
    is_cloth = crossings(points, triangles) < vertices
    return int(is_cloth.all(axis=1).sum()), int(is_cloth.any(axis=1).sum())


def outcome(seed, target=()):
    counts = []
    with Simulation(hard_scene(seed), *target) as simulation:
        for frame in range(PUSHED_FRAMES + CALM_FRAMES):
            if frame == PUSHED_FRAMES:
                simulation.set("world.wind", (0, 0, 0))
            simulation.step()
            counts.append(judged(simulation))
    own, every = np.transpose(counts).tolist()
    return Outcome(max(own), own[-1], max(every), every[-1])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--device", default="auto")
    arguments = parser.parse_args()
    outcomes = []
    for seed in range(arguments.first, arguments.first + arguments.count):
        outcomes.append(outcome(seed, ("auto", arguments.device)))
        if any(outcomes[-1]):
            print(seed, outcomes[-1], flush=True)
    print("Scenes with any:", Outcome(*np.count_nonzero(outcomes, axis=0).tolist()))
