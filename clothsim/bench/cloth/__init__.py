"""`bench cloth`: the `benchmark` scene on every backend, and on upstream's integrators."""
