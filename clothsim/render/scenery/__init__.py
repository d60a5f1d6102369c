"""What is drawn: built from a scene as plain arrays, with no OpenGL."""
