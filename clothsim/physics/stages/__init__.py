"""What runs on the device, in the dialect that `dialect.py` describes."""
