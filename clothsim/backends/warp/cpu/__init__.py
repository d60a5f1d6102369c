"""Warp on the CPU: the stages as C++ over SIMD lanes, compiled and launched by Warp."""
