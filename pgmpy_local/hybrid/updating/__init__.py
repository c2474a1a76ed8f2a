"""Teaching a hybrid network further rows, without the old ones.

Tables and least squares have sufficient statistics, which `tables` and `pooling` add to. No other
law has. But a law that was fitted to some rows explains them about as it explains its own draws. So
draws of the network, weighted by the size of each leaf, are *stand-ins* for the old rows. They
carry what an information matrix would, and unlike that they stay right far from the old
coefficients, as when the world changes.

Start at `stages`. `states` and `room` fit the nodes to what the new rows hold, and `coefficients`
updates one law.
"""

from pgmpy_local.hybrid.updating.stages import updated

__all__ = ["updated"]
