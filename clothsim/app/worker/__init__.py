"""The simulation in a process of its own, and the window's end of the conversation with it."""
