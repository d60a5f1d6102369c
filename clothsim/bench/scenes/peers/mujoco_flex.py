"""MuJoCo's flex: a shell whose every vertex is a body on three sliders."""

import math
from typing import Any

import mujoco
import numpy as np
from numpy.typing import ArrayLike, NDArray

from clothsim.bench.scenes.peers import Solver
from clothsim.errors import ClothsimError
from clothsim.model.assembly import assemble
from clothsim.model.scene import FRAME_SECONDS, Scene

_STEPS = 8
_INTEGRATOR = "discrete"


def start(scene: Scene, device: str) -> Solver:
    model = mujoco.MjModel.from_xml_string(_description(scene))
    model.dof_damping[:] = scene.world.drag * model.body_mass[model.dof_bodyid]
    data = mujoco.MjData(model)
    # By default it would write its warnings to a file in the user's folder.
    warnings: list[str] = []
    mujoco.set_mju_user_warning(warnings.append)

    def step() -> NDArray[Any]:
        mujoco.mj_step(model, data, _STEPS)
        # After a blow-up it starts again from rest, which would pass for a result.
        if warnings:
            raise ClothsimError(f"MuJoCo: {warnings[0]}")
        mujoco.mj_kinematics(model, data)
        mujoco.mj_flex(model, data)
        return np.asarray(data.flexvert_xpos)

    milliseconds = 1000 * FRAME_SECONDS / _STEPS
    return Solver(
        step, f"{_STEPS} steps of {milliseconds:.1f} ms, {_INTEGRATOR} integrator, CG solver"
    )


def _description(scene: Scene) -> str:
    fabric, assembly = scene.cloth[0].fabric, assemble(scene)
    corners = assembly.positions[assembly.triangles].astype(np.float64)
    edges = corners[:, 1:] - corners[:, :1]
    area = np.linalg.norm(np.cross(edges[:, 0], edges[:, 1]), axis=1).sum() / 2
    # A plate has one modulus: this thickness gives it both the stretch, Et, and bending, Et³/12.
    thickness = math.sqrt(12 * fabric.bending / fabric.stretch[0])
    pins = f'<pin id="{_words(assembly.pinned)}"/>' if len(assembly.pinned) else ""
    colliders = "".join(
        f'<geom pos="{_words(each.position)}" friction="{each.friction}" '
        + (
            'type="plane" size="0 0 1" zaxis="0 1 0"/>'
            if each.shape == "plane"
            else f'type="sphere" size="{each.radius}"/>'
        )
        for each in scene.collider
    )
    return f"""
    <mujoco>
      <option timestep="{FRAME_SECONDS / _STEPS}" gravity="{_words(scene.world.gravity)}"
              integrator="{_INTEGRATOR}" solver="CG" jacobian="sparse"/>
      <size memory="{256 + len(assembly.positions) // 8}M"/>
      <worldbody>
        {colliders}
        <flexcomp name="cloth" type="direct" dim="2" mass="{fabric.density * area}"
                  radius="{fabric.thickness / 2}" point="{_words(assembly.positions)}"
                  element="{_words(assembly.triangles)}">
          <elasticity young="{fabric.stretch[0] / thickness}" poisson="0" thickness="{thickness}"
                      elastic2d="both"/>
          <contact friction="{fabric.friction}"
                   selfcollide="{"auto" if scene.world.self_collision else "none"}"/>
          {pins}
        </flexcomp>
      </worldbody>
    </mujoco>"""


def _words(values: ArrayLike) -> str:
    return " ".join(map(str, np.ravel(values).tolist()))
