"""Rows in time order: how an index tells the time, and the lags of each row."""
