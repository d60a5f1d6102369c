"""Chooses which way each crossing is pulled, and where contact lets go meanwhile.

In order of preference, a crossing is pulled
1. out of a collider that has an inside;
2. so that the higher of two layers ends in front of the lower;
3. so that the smaller region that its contour cuts off passes back through;
4. so that its contour gets shorter.
"""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from clothsim.geometry.interior import Interior
from clothsim.geometry.topology import Indices, components, unique_edges
from clothsim.geometry.vectors import sums_by, unit
from clothsim.model.assembly import Assembly
from clothsim.model.scene import FRAME_SECONDS
from clothsim.physics.stages.contact import rows
from clothsim.physics.state import Arrays
from clothsim.physics.tables.stability import Floats
from clothsim.physics.untangling.crossings import Crossings, Surfaces
from clothsim.physics.untangling.regions import divide, grown
from clothsim.physics.untangling.shortening import shortening_directions

TOP_SPEED = 0.7  # m/s at which the two sides part
_STRIDE = 0.5  # of the edge's length, at most, in a frame
_LEAST_STRIDE = 0.003  # m in a frame
_STRENGTH = 0.12  # of the edge's length, that a pull's force could move its mass in a substep
_COLLIDER_SHARE = 0.1  # of that against a collider, which may be holding the cloth down
_RELEASED_RINGS = 2  # of the wrong side's vertices, beyond those at a crossing
_ON_CLOTH, _ON_COLLIDER = 29, 30  # the bits of all contours with colliders; others share the rest
_INSIDE = 0.5  # the winding number from which a point is inside
_OPPOSED = -0.3  # the cosine below which the pulls on a contour's two sheets are a tug of war
_WAIST = 0.4  # by which a sheet's mean normal is longer than that of a body which it cuts in two
_SOUNDINGS = np.outer([-1, 1], 0.004 * 2.0 ** np.arange(7)).ravel()  # m, to find the body's ends
_MOST_SOUNDED = 64  # crossings


class Untangler:
    """`corners` (primitives, 3) are nodes, and `bodies` (nodes,) which cloth or collider."""

    def __init__(self, assembly: Assembly, corners: Indices, bodies: Indices) -> None:
        self._assembly, self._bodies = assembly, bodies
        self._surfaces = Surfaces(corners, components(len(bodies), assembly.seams))
        self._is_cloth = bodies < len(assembly.parts)
        self._interiors: dict[int, Interior] = {}

    def crossings(self, listed: Indices, positions: Floats) -> Crossings:
        """From the table `crossings`, whose columns come in no set order."""
        listed = listed[:, np.lexsort(listed)]
        return Crossings(self._surfaces, positions, listed[:2].T, listed[rows.CROSSING_FACE])

    def tables(self, crossings: Crossings, mobility: Floats, substeps: int) -> Arrays:
        """The pulls and the releases for a frame. `mobility` (nodes,) is in 1/kg."""
        rises = self._rises(crossings)
        directions, strides, is_wrong = self._ways_out(crossings, rises)
        lengths = np.linalg.norm(
            np.diff(crossings.positions[crossings.edges], axis=1)[:, 0], axis=1
        )
        strides = np.minimum(strides + _LEAST_STRIDE, _STRIDE * lengths)
        speeds = np.minimum(strides / FRAME_SECONDS, TOP_SPEED)
        # The substep measures the cloth's stiffness, which a pull must overcome to open a knot.
        strengths = _STRENGTH * lengths * (substeps / FRAME_SECONDS) ** 2
        strengths[~self._is_cloth[crossings.nodes].all(axis=1)] *= _COLLIDER_SHARE
        # Of two layers only the higher moves, or it would press the lower into the body.
        is_higher = np.outer(rises, (1, 1, -1, -1, -1)) >= 0
        is_pinned = ~(is_higher * mobility[crossings.nodes]).any(axis=1, keepdims=True)
        weights = crossings.weights * (is_higher | is_pinned)
        return _pulls(crossings.nodes, weights, directions, speeds, strengths, mobility) | {
            "releases": self._releases(crossings, is_wrong)
        }

    def _ways_out(
        self, crossings: Crossings, rises: NDArray[np.int64]
    ) -> tuple[Floats, Floats, NDArray[np.bool_]]:
        """As from `_choose`, by the rules above; then (nodes,), which lie on the wrong side."""
        regions, depths, sizes = divide(self._edges, crossings.edges, self._areas, self._pinned)
        wrongness, sizes = depths[crossings.edges].astype(float), sizes[crossings.edges]
        is_wrong = depths > 0
        everyone = np.arange(len(crossings.edges))
        in_body = self._winding_numbers(crossings, everyone, crossings.positions[crossings.edges])
        has_inside = np.abs(np.diff(in_body, axis=1)[:, 0]) > _INSIDE
        has_inside |= in_body.min(axis=1) > 1.5 * _INSIDE
        wrongness[has_inside] = in_body[has_inside] > _INSIDE
        wrongness[rises != 0] = (crossings.heights * rises[:, None] < 0)[rises != 0]
        has_inside |= rises != 0
        sizes[has_inside] = 0
        ends = regions[crossings.edges[has_inside]].ravel()
        votes = np.bincount(ends, wrongness[has_inside].ravel() - 0.5, len(regions))[regions]
        is_wrong = np.where(votes == 0, is_wrong, votes > 0)

        directions, strides = _choose(crossings, wrongness, sizes)
        axes = self._off_waists(crossings, has_inside & (rises == 0), in_body)
        directions = np.where(axes.any(axis=1, keepdims=True), axes, directions)
        bare = crossings.beside[:, 0] < 0
        directions[bare] = self._out_of_solids(crossings)[bare]
        return directions, strides, is_wrong

    @cached_property
    def _edges(self) -> Indices:
        return np.vstack([unique_edges(self._assembly.triangles), self._assembly.seams])

    @cached_property
    def _areas(self) -> Floats:
        """(nodes,), m²."""
        first, second, third = self._assembly.positions[self._assembly.triangles.T]
        areas = np.linalg.norm(np.cross(second - first, third - first), axis=1) / 6
        return sums_by(self._assembly.triangles.ravel(), areas.repeat(3), len(self._bodies))

    @cached_property
    def _pinned(self) -> NDArray[np.bool_]:
        pinned = np.zeros(len(self._bodies), bool)
        pinned[self._assembly.pinned] = True
        return pinned

    def _winding_numbers(
        self, crossings: Crossings, chosen: NDArray[np.intp], points: Floats
    ) -> Floats:
        """Of (chosen, k, 3) points, in the collider of each chosen crossing; 0 if it is cloth."""
        numbers = np.zeros(points.shape[:2])
        crossed = self._bodies[crossings.nodes[chosen, 2]]
        for body in np.unique(crossed[crossed >= len(self._assembly.parts)]).tolist():
            if body not in self._interiors:
                corners = self._surfaces.corners
                self._interiors[body] = Interior(corners[self._bodies[corners[:, 0]] == body])
            own = points[crossed == body].reshape(-1, 3)
            own, places = np.unique(own, axis=0, return_inverse=True)
            found = self._interiors[body].winding_numbers(crossings.positions, own)
            numbers[crossed == body] = found[places.reshape(-1, points.shape[1])]
        return numbers

    def _rises(self, crossings: Crossings) -> NDArray[np.int64]:
        """(crossings,): by how many layers the edge is above the triangle; 0 with a collider."""
        layers = np.array([part.layer for part in self._assembly.parts])
        ends = crossings.nodes[:, [0, 2]]
        of_edges, of_faces = layers.take(self._bodies[ends.T], mode="clip")
        return np.where(self._is_cloth[ends].all(axis=1), of_edges - of_faces, 0)

    def _off_waists(
        self, crossings: Crossings, has_inside: NDArray[np.bool_], in_body: Floats
    ) -> Floats:
        """(crossings, 3): across a sheet that cuts a body in two, to the nearer end; or zero.

        The body's normals cancel around such a contour, so pulls along them would lead nowhere.
        """
        own = crossings.curves[0]
        inner = in_body.argmax(axis=1)
        outwards = crossings.normals * -np.sign(crossings.heights[np.arange(len(own)), inner, None])
        sheets = crossings.normals_of(crossings.beside[:, 0])
        counts = np.bincount(own)[own, None]
        outwards, sheets = (
            sums_by(own, each * has_inside[:, None], own.max() + 1)[own] / counts
            for each in (outwards, sheets)
        )
        is_waist = np.linalg.norm(sheets, axis=1) > np.linalg.norm(outwards, axis=1) + _WAIST
        chosen = np.flatnonzero(is_waist & has_inside)
        chosen = chosen[:: len(chosen) // _MOST_SOUNDED + 1]
        starts = crossings.positions[crossings.edges[chosen, inner[chosen]]]
        points = starts[:, None] + _SOUNDINGS[:, None] * unit(sheets[chosen, None])
        is_inside = self._winding_numbers(crossings, chosen, points) > _INSIDE
        votes = np.bincount(own[chosen], is_inside @ -np.sign(_SOUNDINGS), own.max() + 1)
        return unit(sheets * np.sign(votes)[own, None])

    def _out_of_solids(self, crossings: Crossings) -> Floats:
        """For the edges of boxes and capsules, which have no triangles and so no contours."""
        count = self._bodies.max() + 1
        corners = np.unique(self._surfaces.corners)
        centres = sums_by(self._bodies[corners], crossings.positions[corners], count)
        centres /= np.maximum(np.bincount(self._bodies[corners], minlength=count), 1)[:, None]
        inwards = centres[self._bodies[crossings.edges[:, 0]]] - crossings.places
        return unit(inwards + 1e-6 * crossings.normals)

    def _releases(self, crossings: Crossings, is_wrong: NDArray[np.bool_]) -> NDArray[np.int32]:
        """(2, nodes): RELEASE_OWN and RELEASE_OTHER.

        Only the two sheets of one contour pass through each other, or a knot would draw in more.
        """
        nodes = crossings.nodes
        curves = np.unique(crossings.curves, return_inverse=True)[1].reshape(2, -1) % _ON_CLOTH
        sides = self._is_cloth[nodes[:, [0, 2]].T]
        curves = np.where(sides.all(axis=0), curves, np.where(sides, _ON_CLOTH, _ON_COLLIDER))
        releases = np.zeros((2, len(self._bodies)), np.int32)
        for row, (of_edges, of_faces) in zip(releases, (curves, curves[::-1]), strict=True):
            np.bitwise_or.at(row, nodes[:, :2], (1 << of_edges[:, None]).astype(np.int32))
            np.bitwise_or.at(row, nodes[:, 2:], (1 << of_faces[:, None]).astype(np.int32))
            grown(row, self._edges, is_wrong, _RELEASED_RINGS)
            grown(row, self._edges, self._is_cloth, 1)
        releases[:, ~self._is_cloth] = [[1 << _ON_COLLIDER], [1 << _ON_CLOTH]]
        return releases


def _choose(crossings: Crossings, wrongness: Floats, sizes: Floats) -> tuple[Floats, Floats]:
    """The direction in which each edge is pulled, or zero, and how far, m, it has to go.

    `wrongness` (crossings, 2) is greater at an end that is on the wrong side, and `sizes` is the
    area, m², of each end's region.
    """
    own, other = crossings.curves
    count = max(own.max(), other.max()) + 1
    items = np.arange(len(own))
    wrong = wrongness.argmax(axis=1)
    divides = wrongness[:, 0] != wrongness[:, 1]
    heights = crossings.heights[items, wrong]
    through = crossings.normals * (-np.sign(heights) * divides)[:, None]

    cuts_off = 2 * np.bincount(own, divides, count) > np.bincount(own, minlength=count)
    areas = np.zeros(count)
    np.maximum.at(areas, own, sizes[items, wrong] * divides)
    totals = (
        sums_by(own, through, count) / np.maximum(np.bincount(own, minlength=count), 1)[:, None]
    )
    # Both sheets may have a region to pull through. If that is a tug of war, the smaller goes.
    opposed = (totals[own] * -totals[other]).sum(axis=1) < _OPPOSED
    larger = (areas[own] > areas[other]) | ((areas[own] == areas[other]) & (own > other))
    through[~cuts_off[own] | (cuts_off[other] & opposed & larger)] = 0

    by_region = cuts_off[own] | cuts_off[other]
    directions = np.where(by_region[:, None], through, shortening_directions(crossings))
    return directions, np.where(by_region, np.abs(heights), np.abs(crossings.heights).min(axis=1))


def _pulls(
    nodes: Indices,
    weights: Floats,
    directions: Floats,
    speeds: Floats,
    strengths: Floats,
    mobility: Floats,
) -> Arrays:
    """`speeds` are in m/s, and `strengths` in m/s²."""
    chosen = np.flatnonzero(directions.any(axis=1))
    chosen = chosen[:: len(chosen) // rows.MOST_PULLS + 1]
    nodes, weights = nodes[chosen], weights[chosen]
    # Mass is split as among pairs, and half of it is left to them.
    loads = np.maximum(np.bincount(nodes.ravel(), np.abs(weights).ravel())[nodes], 0.25)
    mobilities = 2 * (np.abs(weights) * loads * mobility[nodes]).sum(axis=1)
    pulls = np.zeros((rows.PULL_ROWS, len(chosen)))
    pulls[rows.PULL_WEIGHTS :][:5] = weights.T
    pulls[rows.PULL_DIRECTION :][:3] = directions[chosen].T
    pulls[rows.PULL_SPEED] = speeds[chosen]
    pulls[rows.PULL_STRENGTH] = strengths[chosen]
    pulls[rows.PULL_MASS] = np.where(mobilities > 1e-9, 1 / np.maximum(mobilities, 1e-9), 0)
    return {"pulls": pulls, "pull_nodes": nodes.T, "counters": np.array([[len(chosen)]])}
