"""The interactive window: its panels, its tools and the worker process that simulates for it."""
