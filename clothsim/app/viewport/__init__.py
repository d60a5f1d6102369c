"""The 3D view: its picture, its camera and what the mouse points at."""
