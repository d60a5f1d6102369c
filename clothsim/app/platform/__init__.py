"""The window's dealings with the operating system, pyglet and ImGui."""
