"""The answers of a hybrid network.

Start at `queries`, which encodes the rows, and asks `likelihood`, `filling`, `sampling` or
`ranking`. Complete families need only `forward`. Gaps are parted into independent `groups`, and
`posterior` chooses the method that gives each its weighted `draws`:

- `exact` enumerates a few states, or integrates a single number.
- `importance` samples any other group. It looks ahead through a `guide`, which is Gaussian.

Both learn from `pins` where a formula or a bound leaves a gap only a narrow range.

An imprecise cell is a gap with a set. `truncation` gives that set's probability, and draws in it.
"""

from pgmpy_local.inference.hybrid.sampling import drawn_again

__all__ = ["drawn_again"]
