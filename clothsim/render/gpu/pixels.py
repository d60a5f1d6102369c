"""Passes that work out each pixel of a target by itself, with no geometry."""

from contextlib import suppress

from numpy.typing import ArrayLike
from pyglet import gl
from pyglet.graphics.shader import ShaderException

from clothsim.render.gpu.context import in_software
from clothsim.render.gpu.resources import Resources, Target

_GROUP = 16  # pixels a side


class PixelPass:
    """Runs a file's `vec4 shade(vec2 pixel)` over a target, or `blended` over what it holds.

    Cards built for computing run fragment shaders on 3% of their cores, and compute shaders on all.
    So this is a compute shader where a GPU has them, and a fragment shader elsewhere.
    """

    def __init__(
        self,
        resources: Resources,
        file: str,
        *,
        blended: bool = False,
        floats: bool = False,
        **defines: int,
    ) -> None:
        """With `floats` the target is RGBA16F instead of RGBA8."""
        self._blended, self._layout = blended, gl.GL_RGBA16F if floats else gl.GL_RGBA8
        self.computes = False
        if not in_software() and gl.gl_info.have_extension("GL_ARB_compute_shader"):
            with suppress(ShaderException):  # The driver may hold a 3.3 context to GLSL 3.30.
                self._program = resources.linked(
                    {"compute": (file, "pixels.comp")},
                    {"BLENDED": blended, "FLOATS": floats, "GROUP": _GROUP, **defines},
                )
                self.computes = True
        if not self.computes:
            self._program = resources.linked(
                {"vertex": ("screen.vert",), "fragment": (file, "pixels.frag")}, defines
            )
        self._no_vertices = resources.vertex_array()

    def run(self, target: Target, **uniforms: ArrayLike) -> None:
        """The depth test must be off. Only a fragment shader heeds the scissor."""
        self._program.use(**uniforms)
        if self.computes:
            gl.glBindImageTexture(0, target.texture, 0, False, 0, gl.GL_READ_WRITE, self._layout)
            gl.glDispatchCompute(-(-target.width // _GROUP), -(-target.height // _GROUP), 1)
            gl.glMemoryBarrier(gl.GL_ALL_BARRIER_BITS)
            return
        target.bind()
        gl.glBindVertexArray(self._no_vertices)
        if self._blended:
            gl.glEnable(gl.GL_BLEND)
        gl.glDrawArrays(gl.GL_TRIANGLES, 0, 3)
        gl.glDisable(gl.GL_BLEND)
