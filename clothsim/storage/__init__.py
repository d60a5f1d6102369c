"""What the commands and the window open and save: scenes, snapshots and animations."""
