"""`bench scenes`: fabric scenes timed by stage, with their accuracy, beside other simulators."""
