"""Clips and exports: which moments of a simulation they show, and through what camera."""
