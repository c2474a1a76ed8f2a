"""The sum that the kernels of this folder share."""

from pgmpy_local._kernel.arithmetic import sum_of

__all__ = ["sum_of"]
