"""Two operations on 64-bit words, for the kernels of any module."""

import numpy as np

from pgmpy_local._kernel import kernel


@kernel
def popcount(word: np.uint64) -> int:
    """Count the set bits, in the form that LLVM turns into one instruction."""
    pairs = np.uint64(0x3333333333333333)
    word -= (word >> np.uint64(1)) & np.uint64(0x5555555555555555)
    word = (word & pairs) + ((word >> np.uint64(2)) & pairs)
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return int(np.int64((word * np.uint64(0x0101010101010101)) >> np.uint64(56)))


@kernel
def lowest_bit(word: np.uint64) -> int:
    """Return the position of the lowest set bit."""
    return popcount(~word & (word - np.uint64(1)))
