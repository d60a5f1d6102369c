"""Moving a mesh by its rig, as the glTF 2.0 specification lays down."""
