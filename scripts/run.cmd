@rem Sets up on first use, then runs `clothsim ARGS` in the caller's directory.
@"%~dp0setup\enter.cmd" run clothsim %*
