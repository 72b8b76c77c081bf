"""PyTorch in eager mode, on the source's snapshot."""

from eager import Eager

Adapter = Eager
