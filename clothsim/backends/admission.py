"""Scenes that a backend or this machine cannot take."""

from clothsim.backends import registry
from clothsim.backends.hardware import memory_bytes
from clothsim.errors import ClothsimError
from clothsim.model.scene import Scene


def check_backend(backend: str, scene: Scene) -> None:
    if refusal := registry.refusal(backend, scene):
        raise ClothsimError(refusal)


def check_memory(scene: Scene) -> None:
    """Refuse a scene whose set-up would send the machine into swap, or pass the process's limit."""
    is_plain_grid = (
        len(scene.cloth) == 1 and scene.cloth[0].grid and scene.cloth[0].model == "springs"
    )
    bytes_a_vertex = 400 if is_plain_grid and not scene.world.air_density else 4000
    if scene.world.self_collision or scene.collider:
        bytes_a_vertex = 10_000
    needed, memory = (
        bytes_a_vertex * sum(cloth.vertex_count for cloth in scene.cloth),
        memory_bytes(),
    )
    if memory is not None and needed > memory:
        raise ClothsimError(
            f"this scene needs about {needed / 2**30:.1f} GiB of memory and this process may use "
            f"{memory / 2**30:.1f} GiB; lower the resolution"
        )
