"""An even mesh that is simulated in place of another, and carries it.

The same input gives the same bits on any machine: the arithmetic is element by element, with no
matrix library, every sort is stable, and what looks random is a hash of integers.
"""
