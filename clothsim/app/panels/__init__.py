"""The ImGui panels. Each is a function that draws from, and acts on, the `Workspace`."""
