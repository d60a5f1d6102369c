"""A scene's contact as tables."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clothsim.errors import ClothsimError
from clothsim.model.assembly import Assembly
from clothsim.model.motion import transformed
from clothsim.model.scene import Scene
from clothsim.physics.contact import primitives
from clothsim.physics.contact.colliders import FEATURE_SHARE, collider_nodes, solid_table, solids_of
from clothsim.physics.contact.neighbours import lone_radii
from clothsim.physics.plan import ContactContents
from clothsim.physics.stages.contact import rows

Tables = dict[str, NDArray[Any]]

# A pair is listed within 2.5 slacks. This keeps that under a triangle's height, so that smooth
# cloth lists no pairs with itself.
_SLACK_SHARE = 0.34
# A pair takes 170 bytes.
MOST_PAIRS = 2**25
_MOST_NEAR = 2**28


class Contact:
    """What is constant of a scene's contact, and the room in its lists, which grows."""

    def __init__(self, scene: Scene, assembly: Assembly) -> None:
        self._assembly = assembly
        self._grids = [cloth.grid is not None for cloth in scene.cloth]
        vertices, triangles = len(assembly.positions), assembly.triangles
        sides = assembly.positions[triangles] - assembly.positions[np.roll(triangles, 1, axis=1)]
        longest = np.linalg.norm(sides, axis=2).max(axis=1) + 1e-12
        heights = np.linalg.norm(np.cross(sides[:, 0], sides[:, 1]), axis=1) / longest
        self._height = float(np.quantile(heights, 0.3))
        self._span = float(longest.max())
        self.colliders = collider_nodes(scene.collider, self.sharp_radius(scene))
        self._solid_count = len(solids_of(scene.collider))
        self._self_collision = scene.world.self_collision

        self.start = np.vstack([assembly.positions, self.colliders.points])  # (nodes, 3), m
        self._bodies = np.append(assembly.vertex_cloth, self.colliders.owners + len(scene.cloth))
        for number, collider in enumerate(scene.collider, len(scene.cloth)):
            own = self._bodies == number
            self.start[own] = transformed(self.start[own], collider.pose())

        has_pairs = self._self_collision or len(self.colliders.corners) > 0
        self._corners = np.vstack([triangles, self.colliders.corners + np.int32(vertices)])
        self.contents = ContactContents(
            collider_nodes=len(self.colliders.points),
            cloth_primitives=len(triangles) * has_pairs,
            level_sizes=primitives.level_sizes(len(self._corners)) if has_pairs else (),
            near_capacity=(16 * len(triangles) + 4096) * has_pairs,
            pair_capacity=(8 * len(triangles) + 4096) * has_pairs,
        )

    def sharp_radius(self, scene: Scene) -> float:
        """The radius, m, below which a ball could reach too far between the vertices."""
        allowed = (1 - FEATURE_SHARE) * min(cloth.fabric.thickness for cloth in scene.cloth) / 2
        # No point of a triangle is farther from a corner than this, with a tenth of stretch.
        farthest = 1.1 * self._span / 3**0.5
        return farthest**2 / (2 * allowed)

    def suits(self, scene: Scene) -> bool:
        """Whether these primitives still serve, now that the thickness may have changed."""
        wanted = collider_nodes(scene.collider, self.sharp_radius(scene))
        return len(wanted.points) == len(self.colliders.points)

    def slack(self, scene: Scene) -> float:
        thickest = max(cloth.fabric.thickness for cloth in scene.cloth)
        return max(_SLACK_SHARE * self._height, min(0.25 * thickest, self._height), 1e-5)

    def sizes(self) -> dict[str, int]:
        return {
            "solid_count": self._solid_count,
            "primitive_count": len(self._corners),
            "first_partner": 0 if self._self_collision else self.contents.cloth_primitives,
            "top_level": len(self.contents.level_sizes) - 1,
            "near_capacity": self.contents.near_capacity,
            "pair_capacity": self.contents.pair_capacity,
        }

    def constant_tables(self) -> Tables:
        nodes = len(self.start)
        labels = np.zeros((rows.LABEL_ROWS, nodes), np.int32)
        labels[rows.LABEL_BODY] = self._bodies
        labels[rows.LABEL_SEWN, self._assembly.seams.ravel()] = 1
        tables: Tables = {
            "node_labels": labels,
            "tallies": np.zeros((rows.TALLY_ROWS, nodes), np.int32),
            "buckets": np.zeros((2, nodes), np.int32),
            "start_state": np.zeros((rows.START_ROWS, nodes), np.float32),
        }
        if self.contents.level_sizes:
            centres, groups = (
                self.start[self._corners].mean(axis=1),
                self._bodies[self._corners[:, 0]],
            )
            order = primitives.spatial_order(centres, groups)
            facets = np.zeros((rows.FACET_ROWS, len(order)), np.float32)
            facets[rows.FACET_REST :][:3], facets[rows.FACET_BODY] = centres.T, groups
            for part, is_grid in zip(self._assembly.parts, self._grids, strict=True):
                triangles = self._assembly.triangles[part.triangles]
                facets[rows.FACET_ALONE, part.triangles] = (
                    lone_radii(self.start, triangles, is_grid) ** 2
                )
            tables["facets"] = facets[:, order]
            tables["primitives"] = primitives.primitive_table(self._corners[order])
            tables |= primitives.tree_tables(self.contents.level_sizes)
        return tables | self.list_tables()

    def list_tables(self) -> Tables:
        """Scratch space whose size follows the capacities."""
        width = self.contents.pair_capacity + 1
        return {
            "near": np.zeros((2, self.contents.near_capacity + 1), np.int32),
            "kept_keys": np.zeros((rows.KEY_ROWS, width), np.int32),
            "kept_impulses": np.zeros((rows.IMPULSE_ROWS, width), np.float32),
            "kept_ranks": np.zeros((1, width), np.int32),
            "start_keys": np.zeros((rows.KEY_ROWS, width), np.int32),
            "start_impulses": np.zeros((rows.IMPULSE_ROWS, width), np.float32),
            "pair_keys": np.zeros((rows.KEY_ROWS, width), np.int32),
            "pairs": np.zeros((rows.PAIR_ROWS, width), np.float32),
        }

    def material_tables(self, scene: Scene) -> Tables:
        cloths, colliders = len(scene.cloth), scene.collider
        skins = [cloth.fabric.thickness / 2 for cloth in scene.cloth] + [0.0] * len(colliders)
        shares = [1.0] * cloths + [1.0 if each.mesh else FEATURE_SHARE for each in colliders]
        frictions = [cloth.fabric.friction for cloth in scene.cloth]
        frictions += [collider.friction for collider in colliders]
        nodes = np.zeros((rows.NODE_ROWS, len(self.start)), np.float32)
        nodes[rows.NODE_REST :][:3] = self.start.T
        nodes[rows.NODE_SKIN] = np.take(skins, self._bodies)
        nodes[rows.NODE_RADIUS, len(self._assembly.positions) :] = self.colliders.radii
        nodes[rows.NODE_SKIN_SHARE] = np.take(shares, self._bodies)
        nodes[rows.NODE_GRIP] = np.sqrt(frictions)[self._bodies]
        return {"nodes": nodes, "solids": solid_table(colliders)}

    def make_room(self, near: int, pairs: int) -> bool:
        """Grow the lists if these do not fit, and say whether they grew."""
        contents = self.contents
        if 0 <= near <= contents.near_capacity and 0 <= pairs <= contents.pair_capacity:
            return False
        # A count below zero has overflowed its integer.
        if not (0 <= near <= _MOST_NEAR and 0 <= pairs <= MOST_PAIRS):
            raise ClothsimError(
                f"the cloth is so crowded that over {MOST_PAIRS:,} pairs of its parts could touch; "
                "lower the thickness or the resolution, or set world.self_collision=false"
            )
        self.contents = replace(
            contents,
            near_capacity=min(max(2 * near, contents.near_capacity), _MOST_NEAR),
            pair_capacity=min(max(2 * pairs, contents.pair_capacity), MOST_PAIRS),
        )
        return True
