"""Sum-product elimination, one row at a time.

A row's observed cells are looked up, and only its *gaps* are eliminated. A gap that is not asked
about and has nothing observed below it sums to one, and is left out. Each other gap gets a *clique*
of itself and the later gaps that it is tied to, and sends its sum as a *message* to the first of
those. So the cliques form a forest, mostly of tiny trees. One pass up gives the row's likelihood.
One pass down then gives every posterior, or a joint draw. If the pass up takes maxima in place of
sums, the pass down gives the most probable completion. This is the junction tree algorithm of
Lauritzen and Spiegelhalter, "Local computations with probabilities on graphical structures" (1988),
with a tree that is cut to each row.

Variables are numbered in the order of elimination, and a clique lists its members in that order.
A *context* is a configuration of all but the first.

`forest` finds a row's cliques, and `answers` hands over what was found. Between those two, either
of two kernels makes the passes:

- `tables` keeps a table of logarithms for each clique. It does every task, and cannot underflow.
- `messages` keeps only the messages, and has `blocks` multiply them. It only finds likelihoods and
  posteriors. On large cliques it is many times as fast, but it takes longer to compile.

A `node` or a `factor` is a record, whose fields `arrays` describes.
"""
