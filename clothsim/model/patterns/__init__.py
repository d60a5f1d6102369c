"""Sewing patterns: flat panels, the seams between their edges, and the mesh made of them."""
