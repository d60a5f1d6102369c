"""Scenes from files and back, with the meshes that they name."""
