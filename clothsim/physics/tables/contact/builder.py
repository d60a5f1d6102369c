"""A scene's contact as tables."""

import copy
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from clothsim.geometry.topology import Indices, components
from clothsim.model.assembly import Assembly
from clothsim.model.motion import transformed
from clothsim.model.scene import Scene
from clothsim.physics.plan import ContactContents
from clothsim.physics.stages.contact import rows
from clothsim.physics.state import Arrays
from clothsim.physics.tables.contact import figures, primitives
from clothsim.physics.tables.contact.colliders import (
    BALL_SKIN,
    FEATURE_SHARE,
    balls_of,
    collider_nodes,
    radii_of,
    solid_table,
    solids_of,
)
from clothsim.physics.tables.contact.neighbours import facet_table
from clothsim.physics.tables.stability import Floats

# A pair is listed within 2.5 slacks. This keeps that under a triangle's height, so that smooth
# cloth lists no pairs with itself.
_SLACK_SHARE = 0.34
_LEAST_SLACK = 0.002  # m; cloth that starts to fall goes 1.4 mm in a frame
_PANEL_STEP = (0.031, 0.017, 0.043)  # m, in no likely plane of a panel


class Contact:
    """What is constant of a scene's contact. `contents` has the lists' starting capacities."""

    def __init__(self, scene: Scene, assembly: Assembly, spare: int = 0) -> None:
        self._uncut: Contact | None = None
        self.has_seams = len(assembly.seams) > 0
        # A vertex between two stitches lies on the other side's edge, so it counts as the nearer.
        between = [
            (vertex, gap.beside[int(share > 0.5)])
            for gap in assembly.gaps
            for vertex, share in zip(gap.vertices, gap.shares, strict=True)
        ]
        links = np.vstack([assembly.seams, np.array(between, np.int32).reshape(-1, 2)])
        self._welds = components(len(assembly.positions), links)
        triangles = assembly.triangles
        self._spread = _spread_panels(scene, assembly)
        sides = assembly.positions[triangles] - assembly.positions[np.roll(triangles, 1, axis=1)]
        longest = np.linalg.norm(sides, axis=2).max(axis=1) + 1e-12
        heights = np.linalg.norm(np.cross(sides[:, 0], sides[:, 1]), axis=1) / longest
        self._height = float(np.quantile(heights, 0.3))
        self._span = float(longest.max())
        self._sharp_radius = self.sharp_radius(scene)
        self.colliders = collider_nodes(scene.collider, self._sharp_radius)
        self._solid_count = len(solids_of(scene.collider))
        self._self_collision = scene.world.self_collision

        self._collider_starts = self.colliders.points.copy()
        by_owner = np.argsort(self.colliders.owners, kind="stable")
        ends = np.cumsum(np.bincount(self.colliders.owners, minlength=len(scene.collider)))
        for collider, own in zip(scene.collider, np.split(by_owner, ends)[:-1], strict=True):
            self._collider_starts[own] = transformed(self.colliders.points[own], collider.pose())
        self._number_nodes(assembly, spare)
        self.extent = float(np.ptp(self.start, axis=0).max())  # m

        has_pairs = (
            self._self_collision or len(self.colliders.corners) + len(self.colliders.faces) > 0
        )
        self.contents = ContactContents(
            collider_nodes=len(self.colliders.points),
            balls=len(balls_of(scene.collider)),
            cloth_primitives=len(triangles) * has_pairs,
            level_sizes=primitives.level_sizes(len(self._corners)) if has_pairs else (),
            near_capacity=(16 * len(triangles) + 4096) * has_pairs,
            pair_capacity=(8 * len(triangles) + 4096) * has_pairs,
            figure_nodes=self.colliders.figure_nodes,
            face_levels=figures.face_levels(len(self.colliders.faces)),
        )

    def cut(self, assembly: Assembly, spare: int) -> "Contact":
        """The same, with the same tree, for the same triangles on other vertices."""
        other = copy.copy(self)
        other._uncut = self._uncut or self
        other._number_nodes(assembly, spare)
        return other

    def _number_nodes(self, assembly: Assembly, spare: int) -> None:
        self._assembly = assembly
        self._spare = slice(len(assembly.positions), len(assembly.positions) + spare)
        # (nodes, 3), m
        self.start = np.vstack([assembly.start, np.zeros((spare, 3)), self._collider_starts])
        owners = self.colliders.owners + len(assembly.parts)
        self._bodies = np.append(np.pad(assembly.vertex_cloth, (0, spare)), owners)
        self._corners = np.vstack(
            [assembly.triangles, self.colliders.corners + np.int32(self._spare.stop)]
        )

    @property
    def has_joins(self) -> bool:
        """Whether some cloth is sewn or cut, and so exempt from meeting its other side."""
        return self.has_seams or bool(self._assembly.origins.max() < self._spare.start - 1)

    def surfaces(self) -> tuple[Indices, Indices]:
        """(primitives, 3) nodes in the tree's order, and (nodes,) which cloth or collider."""
        return self._corners[(self._uncut or self)._tree[0]], self._bodies

    def sharp_radius(self, scene: Scene) -> float:
        """The radius, m, below which a ball could reach too far between the vertices."""
        allowed = (1 - FEATURE_SHARE) * min(cloth.fabric.thickness for cloth in scene.cloth) / 2
        # No point of a triangle is farther from a corner than this, with a tenth of stretch.
        farthest = 1.1 * self._span / 3**0.5
        return farthest**2 / (2 * allowed)

    def suits(self, scene: Scene) -> bool:
        """Whether these primitives still serve, now that the thickness may have changed."""
        radius = self.sharp_radius(scene)
        if radius == self._sharp_radius:
            return True
        return len(collider_nodes(scene.collider, radius).points) == len(self.colliders.points)

    def slacks(self, scene: Scene) -> tuple[float, float]:
        """The settings SLACK and RESTING_SLACK, m."""
        thickest = max(cloth.fabric.thickness for cloth in scene.cloth)
        slack = max(_SLACK_SHARE * self._height, min(0.25 * thickest, self._height), 1e-5)
        return slack, min(slack, max(thickest / 2, _LEAST_SLACK))

    def sizes(self) -> dict[str, int]:
        return {
            "solid_count": self._solid_count,
            "primitive_count": len(self._corners),
            "first_partner": 0 if self._self_collision else self.contents.cloth_primitives,
            "searcher_count": self.contents.cloth_primitives + self.contents.balls,
            "face_count": len(self.colliders.faces),
            "face_top_level": len(self.contents.face_levels) - 2,
        }

    def starting_tables(self) -> Arrays:
        """Scratch space, and what no cut changes."""
        nodes = len(self.start)
        tables: Arrays = {
            "tallies": np.zeros((rows.TALLY_ROWS, nodes), np.int32),
            "releases": np.zeros((rows.RELEASE_ROWS, nodes), np.int32),
            "pull_nodes": np.zeros((5, rows.MOST_PULLS), np.int32),
            "pulls": np.zeros((rows.PULL_ROWS, rows.MOST_PULLS), np.float32),
            "buckets": np.zeros((rows.BUCKET_ROWS, nodes), np.int32),
            "start_state": np.zeros((rows.START_ROWS, nodes), np.float32),
        }
        if self.contents.balls:
            tables["ball_places"] = self._collider_starts[: self.contents.balls].T
        if self.contents.face_levels:
            vertices = self._spare.stop
            tables |= (self._uncut or self)._figures
            tables["face_nodes"] = tables["face_nodes"] + vertices
            tables |= figures.plane_tables(self.start[:vertices], vertices + self.contents.balls)
        return tables | ((self._uncut or self)._tree[1] if self.contents.level_sizes else {})

    def labels(self, looseness: NDArray[np.integer] | int = 0) -> Indices:
        """The table `node_labels`, with this LABEL_LOOSE for the vertices."""
        labels = np.zeros((rows.LABEL_ROWS, len(self.start)), np.int32)
        labels[rows.LABEL_BODY] = self._bodies
        labels[rows.LABEL_LOOSE, : self._spare.start] = looseness
        labels[rows.LABEL_ORIGIN] = np.arange(len(self.start))
        labels[rows.LABEL_ORIGIN, : self._spare.start] = self._welds[self._assembly.origins]
        return labels

    def constant_tables(self) -> Arrays:
        nodes, labels = len(self.start), self.labels()
        if not self.contents.level_sizes:
            return {"node_labels": labels}
        whole = self._uncut or self
        order, _, table = whole._tree
        if whole is not self:
            corners = self._corners.take(order, axis=0)
            origins = np.arange(nodes, dtype=np.int32)
            origins[: self._spare.start] = self._assembly.origins
            table = primitives.cut_table(table, corners, origins)
        return {"node_labels": labels, "primitives": table}

    @cached_property
    def _figures(self) -> Arrays:
        circumradius = 0.8 * self._height  # with a fifth of stretch
        owners, faces = self.colliders.owners, self.colliders.faces
        return figures.figure_tables(self._collider_starts, owners, faces, circumradius)

    @cached_property
    def _tree(self) -> tuple[NDArray[np.intp], Arrays, Indices]:
        """Before any cut: the order of the primitives, the tables of the tree, and `primitives`."""
        centres = self.start[self._corners].mean(axis=1)
        bodies = self._bodies[self._corners[:, 0]]
        # Balls look for partners as cloth does, so they come straight after it.
        is_scripted = self._corners[:, 0] >= self._spare.stop + self.contents.balls
        order = primitives.spatial_order(centres, bodies + is_scripted * bodies.max())
        corners = self._corners[order]
        tree = primitives.tree_tables(self.contents.level_sizes)
        tree["facets"] = facet_table(self.start, corners, order < self.contents.cloth_primitives)
        return order, tree, primitives.primitive_table(corners, corners)

    def material_tables(self, scene: Scene) -> Arrays:
        cloths, colliders = len(scene.cloth), scene.collider
        skins = [cloth.fabric.thickness / 2 for cloth in scene.cloth] + [0.0] * len(colliders)
        shares = [1.0] * cloths + [
            1.0 if each.mesh or each.mass else FEATURE_SHARE for each in colliders
        ]
        frictions = [cloth.fabric.friction for cloth in scene.cloth]
        frictions += [collider.friction for collider in colliders]
        nodes = np.zeros((rows.NODE_ROWS, len(self.start)), np.float32)
        nodes[rows.NODE_REST :][:3] = self.start.T
        nodes[rows.NODE_REST :][:3, : self._spare.start] += self._spread[self._assembly.origins].T
        nodes[rows.NODE_SKIN] = np.take(skins, self._bodies)
        nodes[rows.NODE_SKIN, self._spare] = -1e9  # so that they touch nothing
        nodes[rows.NODE_RADIUS, self._spare.stop :] = radii_of(colliders)[self.colliders.owners]
        balls = nodes[:, self._spare.stop :][:, : self.contents.balls]
        balls[rows.NODE_SKIN] = BALL_SKIN * balls[rows.NODE_RADIUS]
        balls[rows.NODE_RADIUS] -= balls[rows.NODE_SKIN]
        nodes[rows.NODE_SKIN_SHARE] = np.take(shares, self._bodies)
        nodes[rows.NODE_GRIP] = np.sqrt(frictions)[self._bodies]
        return {"nodes": nodes, "solids": solid_table(colliders)}


def _spread_panels(scene: Scene, assembly: Assembly) -> Floats:
    """(vertices, 3), m: moves that part a pattern's panels, which may be placed on each other.

    Cloth that is close at rest keeps less than its thickness clear, and panels should keep it all.
    """
    numbers = np.zeros(len(assembly.positions))
    for cloth, part in zip(scene.cloth, assembly.parts, strict=True):
        if cloth.panels:
            panels = cloth.panels.meshed(cloth.own_spacing).face_panels
            numbers[assembly.triangles[part.triangles]] = panels[:, None] % 64
    return np.outer(numbers, _PANEL_STEP)
