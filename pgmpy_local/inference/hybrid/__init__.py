"""The answers of a hybrid network. Start at `queries`."""
