"""What all algorithms share: parameters, the guards on outputs, and one run."""

from typing import TYPE_CHECKING, Any

from .algorithm import Algorithm

if TYPE_CHECKING:
    from .call import Call
else:
    # The class needs NumPy and pandas, and an algorithm's module names it only in annotations.
    Call = Any

__all__ = ["Algorithm", "Call"]
