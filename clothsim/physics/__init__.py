"""The physics, written once for every backend: rest state, limits, stages and their order."""
