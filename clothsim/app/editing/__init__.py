"""The edits that make a scene, as functions from one scene to the next. They need no window."""
