"""Learning a hybrid network. Start at `stages`, and for one node at `node`."""
