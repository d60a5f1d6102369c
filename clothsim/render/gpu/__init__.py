"""OpenGL itself: contexts, programs, buffers, textures and meshes."""
