"""Choosing parents and orders, for any kind of family that can be scored."""

from pgmpy_local.structure.budget import Budget, MaxCliqueCells
from pgmpy_local.structure.constraints import Constraints
from pgmpy_local.structure.orders import OrderSearch

__all__ = ["Budget", "Constraints", "MaxCliqueCells", "OrderSearch"]
