"""Triangle meshes and the algorithms on them. Nothing here knows of scenes or of physics."""
