"""Two operations on 64-bit words, for the kernels of any module."""

from pgmpy_local._kernel.arithmetic import lowest_bit, popcount

__all__ = ["lowest_bit", "popcount"]
