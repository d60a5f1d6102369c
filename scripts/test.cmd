@rem Sets up on first use, then runs `pytest ARGS`. With no test named, it runs them all.
@"%~dp0setup\enter.cmd" dev pytest %*
