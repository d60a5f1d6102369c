"""What the current OpenGL context is."""

import ctypes

from pyglet import gl

_SOFTWARE_RENDERERS = ("llvmpipe", "softpipe", "swiftshader", "software", "basic render")


def describe_context() -> tuple[str, str]:
    """The current context's renderer and OpenGL version, as its driver names them."""
    renderer, version = (
        (ctypes.cast(gl.glGetString(name), ctypes.c_char_p).value or b"").decode(errors="replace")
        for name in (gl.GL_RENDERER, gl.GL_VERSION)
    )
    return renderer, version


def in_software() -> bool:
    """Whether the current context draws on the processor."""
    return any(word in describe_context()[0].lower() for word in _SOFTWARE_RENDERERS)
