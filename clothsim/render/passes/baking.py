"""A cloth's dye, pattern, print and weave as a picture, for other programs to light."""

import numpy as np
from numpy.typing import NDArray
from pyglet import gl

from clothsim.render.gpu.images import read_image
from clothsim.render.gpu.resources import Resources, bind_texture, read_picture
from clothsim.render.passes.cloth import UNITS, fibre_noise, textile_defines, textile_uniforms
from clothsim.render.scenery.parts import Look, Surface
from clothsim.render.scenery.prints import is_tiled, print_map

_LONGEST_SIDE = 2048  # pixels


def baked(look: Look, surface: Surface) -> NDArray[np.uint8]:
    """(height, width, 3) sRGB of its front, top row first, over the rectangle that its UVs span."""
    low, span = surface.uvs.min(axis=0), np.ptp(surface.uvs, axis=0)
    weave_low, weave_span = surface.weave.min(axis=0), np.ptp(surface.weave, axis=0)
    width, height = (
        np.maximum(_LONGEST_SIDE * weave_span / max(*weave_span, 1e-9), 16).astype(int).tolist()
    )
    # Along each axis the weave follows the UVs, or runs against them.
    against = ((surface.uvs - surface.uvs.mean(axis=0)) * surface.weave).sum(axis=0) < 0
    uniforms = textile_uniforms(look) | {
        "uv_rectangle": (*low, *span),
        "weave_rectangle": (
            *weave_low + against * weave_span,
            *np.where(against, -1, 1) * weave_span,
        ),
    }
    with Resources() as resources:
        source, image = look.image or surface.texture, 0
        if source:
            pixels = read_image(source)
            image = resources.picture(pixels, srgb=True)
            uniforms["to_image"] = print_map(look, surface, pixels.shape[1] / pixels.shape[0])
            uniforms["tiled"] = is_tiled(look, surface)
        fibres, target = resources.picture(fibre_noise()), resources.texture_target(width, height)
        bind_texture(UNITS["image"], image)
        bind_texture(UNITS["fibres"], fibres)
        defines = textile_defines(look, printed=bool(source), fibres=True)
        resources.program("screen.vert", "bake.frag", **defines).use(**UNITS, **uniforms)
        target.bind()
        gl.glBindVertexArray(resources.vertex_array())
        gl.glDrawArrays(gl.GL_TRIANGLES, 0, 3)
        return read_picture(target)[::-1, :, :3]
