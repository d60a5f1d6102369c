"""The edges that a stroke or a strain severs, and the system that this leaves."""

import numpy as np

from clothsim.geometry.topology import Indices
from clothsim.model.cuts import with_severed
from clothsim.model.scene import Scene
from clothsim.physics.cutting.severing import edges_overstrained, edges_under_stroke
from clothsim.physics.state import Vectors
from clothsim.physics.system import Delivery, System
from clothsim.physics.tables.stability import Floats


def stroked_edges(system: System, positions: Vectors, eye: Floats, stroke: Floats) -> Indices:
    return edges_under_stroke(positions, system.assembly.triangles, system.facing, eye, stroke)


def torn_edges(scene: Scene, system: System, delivery: Delivery, positions: Vectors) -> Indices:
    mesh = system.assembly
    strains = [cloth.fabric.breaking_strain or np.inf for cloth in scene.cloth]
    limits = np.repeat(strains, [part.triangles.stop - part.triangles.start for part in mesh.parts])
    # Softened cloth stretches further, and must still break under the same load.
    limits /= max(delivery.stiffness_share, 1e-9)
    return edges_overstrained(positions, mesh, system.facing, system.whole.weave, limits)


def severed(scene: Scene, system: System, edges: Indices) -> System | None:
    """None if nothing comes apart."""
    if not len(edges):
        return None
    cuts = with_severed(system.whole.assembly, system.cuts, system.facing, edges)
    return None if np.array_equal(cuts, system.cuts) else System(scene, cuts, system)
