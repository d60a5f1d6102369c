"""What the mouse does in the view. A tool takes the left button; the camera gets the rest."""
