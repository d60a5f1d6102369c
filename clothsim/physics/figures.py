"""The colliders that change shape: what each plays, and its posture now."""

import math
from dataclasses import replace

import numpy as np

from clothsim.formats.archive import from_folder, in_folder
from clothsim.formats.meshes.rig import Floats, Rig
from clothsim.geometry.mesh import Mesh
from clothsim.geometry.rigging.posture import Posture
from clothsim.geometry.rigging.skinning import bone_matrices, morphed
from clothsim.model.collider import Collider
from clothsim.model.playback import Playback, Player
from clothsim.model.scene import FARTHEST, FRAME_SECONDS, Scene
from clothsim.physics.state import Arrays, Snapshot, earlier_frames

RESHAPING_SPEED = 12.0  # m/s at most at which a vertex follows an edit of its mesh


class Figures:
    """Both dictionaries go by the collider's number, and leave out those that are at rest.

    Frames are counted from the start of the run, however often its clock has been restarted.
    """

    def __init__(self) -> None:
        self.playbacks: dict[int, Playback] = {}
        self.postures: dict[int, Posture] = {}

    @classmethod
    def of(cls, snapshot: Snapshot, scene: Scene, dressed_frame: int) -> "Figures":
        """As they were in the snapshot, ready to go on with the animations of `scene`."""
        figures, hidden = cls(), snapshot.hidden or {}
        for number, collider in enumerate(scene.collider):
            if mesh := collider.mesh:
                own = from_folder(f"figure_{number}", hidden)
                if posture := _stored_posture(own, "posture", mesh):
                    figures.postures[number] = posture
                if playback := _stored_playback(own, collider, mesh):
                    figures.playbacks[number] = playback
        frame = earlier_frames(snapshot) + snapshot.frame
        figures.follow(scene, dressed_frame, frame, is_known="collider_nodes" in hidden)
        return figures

    def arrays(self) -> Arrays:
        """For a snapshot."""
        arrays: Arrays = {}
        for number, playback in self.playbacks.items():
            own = _posture_arrays("posture", self.postures[number])
            if playback.source:
                own |= _posture_arrays("source", playback.source)
                own |= _posture_arrays("held", playback.held)
                own["blend"] = np.array([playback.start, playback.seconds])
                own["place"] = playback.place.copy()
            arrays |= in_folder(f"figure_{number}", own)
        return arrays

    def follow(self, scene: Scene, dressed_frame: int, frame: int, is_known: bool = True) -> None:
        """Play what the scene asks for. Where that would be a jump, blend from the present posture.

        Unless `is_known`, the cloth is taken to fit whatever posture the scene has at this frame.
        """
        for number, collider in enumerate(scene.collider):
            now, playback = self.postures.get(number), self.playbacks.get(number)
            if collider.mesh is None or (now is None and collider.animation is None):
                continue
            if playback and playback.source:
                held = playback.held if collider.animation is None else None
                playback = replace(playback, player=Player(collider), held=held)
            else:
                playback = Playback.leading_in(collider, dressed_frame)
            now, due = now or playback.player.rest, playback.posture(frame)
            # A blend that has not begun may have been laid out for another clip.
            is_waiting = playback.source and playback.start == frame and not playback.held
            if is_waiting or (is_known and (frame or playback.source) and not due.is_like(now)):
                playback, due = playback.taking_over(now, frame), now
            self.playbacks[number], self.postures[number] = playback, due

    def hold(self, number: int, collider: Collider, vertices: Floats, frame: int) -> None:
        """Give a collider these (vertices, 3), in its own frame, from the next frame on."""
        player = Player(collider)
        now = self.postures.setdefault(number, player.rest)
        held = Posture.shaped(player.mesh, vertices)
        self.playbacks[number] = Playback(player, frame, FRAME_SECONDS, now, held=held)

    def advance(self, frame: int) -> bool:
        """Take the postures of that frame. Returns whether any `points` may have changed."""
        earlier = self.postures
        self.postures = {number: each.posture(frame) for number, each in self.playbacks.items()}
        return not all(
            now.offsets is None
            and earlier[number].offsets is None
            and np.array_equal(self._morphs(number, now), self._morphs(number, earlier[number]))
            for number, now in self.postures.items()
        )

    def vertices(self, number: int) -> Floats:
        """(vertices, 3) in the collider's own frame."""
        return self.postures[number].vertices(self._mesh(number))

    def points(self, number: int) -> Floats:
        """(vertices, 3), which the device takes through `bones` and the posture's place."""
        mesh, posture = self._mesh(number), self.postures[number]
        if mesh.rig and posture.offsets is None:
            return morphed(mesh.rig, posture.channels)
        return posture.unplaced(mesh)

    def bones(self, number: int, rig: Rig) -> Floats:
        """(bones, 4, 4). They do nothing where the points have the whole shape already."""
        posture = self.postures.get(number)
        if posture and posture.offsets is None:
            return bone_matrices(rig, posture.channels)
        return np.broadcast_to(np.eye(4), rig.binds.shape)

    def _mesh(self, number: int) -> Mesh:
        return self.playbacks[number].player.mesh

    def _morphs(self, number: int, posture: Posture) -> Floats:
        rig = self._mesh(number).rig
        return posture.channels[3 * len(rig.parents) if rig else 0 :]


def figures_carried_over(moment: Snapshot, old: Scene, new: Scene) -> Arrays:
    """The moment's hidden arrays, with those of its figures made fit for an edited scene.

    A mesh whose vertices were edited starts from its old shape, so that it pushes the cloth.
    """
    stored = moment.hidden or {}
    hidden = {name: values for name, values in stored.items() if not name.startswith("figure_")}
    frame = earlier_frames(moment) + moment.frame
    meshes = {number: each.mesh for number, each in enumerate(old.collider) if each.mesh}
    for number, collider in enumerate(new.collider):
        if (mesh := collider.mesh) is None:
            continue
        alike = [
            place
            for place, each in meshes.items()
            if len(each) == len(mesh) and np.array_equal(each.triangles, mesh.triangles)
        ]
        if not alike:
            continue
        earlier = min(
            alike, key=lambda k: (old.collider[k].position != collider.position, meshes[k] != mesh)
        )
        old_mesh, own = meshes.pop(earlier), from_folder(f"figure_{earlier}", stored)
        if old_mesh != mesh:
            posture = _stored_posture(own, "posture", old_mesh) or Posture.at_rest(old_mesh)
            own = _reshaping(collider, mesh, posture.vertices(old_mesh), frame) if frame else {}
        hidden |= in_folder(f"figure_{number}", own)
    return hidden


def _reshaping(collider: Collider, mesh: Mesh, vertices: Floats, frame: int) -> Arrays:
    """The arrays of a figure that has these vertices now, and is to have the mesh's."""
    source = Posture.shaped(mesh, vertices)
    distance = collider.scale * np.linalg.norm(vertices - mesh.positions, axis=1).max()
    frames = max(math.ceil(distance / (RESHAPING_SPEED * FRAME_SECONDS)), 1)
    blend = {"blend": np.array([frame, frames * FRAME_SECONDS]), "place": np.eye(4)}
    for name, posture in (("posture", source), ("source", source), ("held", Posture.at_rest(mesh))):
        blend |= _posture_arrays(name, posture)
    return blend


def _posture_arrays(name: str, posture: Posture | None) -> Arrays:
    parts = posture._asdict().items() if posture else ()
    return {f"{name}_{key}": values.copy() for key, values in parts if values is not None}


def _stored_posture(arrays: Arrays, name: str, mesh: Mesh) -> Posture | None:
    """None unless it fits the mesh."""
    channels, offsets, place = (arrays.get(f"{name}_{key}") for key in Posture._fields)
    if channels is None or place is None:
        return None
    fits = _fits(channels, Posture.at_rest(mesh).channels.shape) and _fits(place, (4, 4))
    fits = fits and (offsets is None or _fits(offsets, mesh.positions.shape))
    return Posture(channels, offsets, place) if fits else None


def _stored_playback(arrays: Arrays, collider: Collider, mesh: Mesh) -> Playback | None:
    source, held = (_stored_posture(arrays, name, mesh) for name in ("source", "held"))
    blend, place = (arrays.get(name, np.empty(0)) for name in ("blend", "place"))
    if not (source and _fits(blend, (2,)) and _fits(place, (4, 4))):
        return None
    return Playback(Player(collider), int(blend[0]), float(blend[1]), source, place, held)


def _fits(values: Floats, shape: tuple[int, ...]) -> bool:
    return values.shape == shape and bool((np.abs(values) <= FARTHEST).all())
