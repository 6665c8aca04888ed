"""Array types, and the one way that loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]

_Function = TypeVar("_Function", bound=Callable[..., Any])


def compiled(function: _Function) -> _Function:
    """Compile with numba, cached on disk and free of the GIL.

    A loop that sums floats must not also write to an array. The compiler would guard it with a
    test of where the arrays lie in memory, and add in another order when that fails.
    """
    options = {"cache": True, "nogil": True, "error_model": "numpy"}
    return cast(_Function, numba.njit(fastmath={"reassoc", "contract"}, **options)(function))  # type: ignore[call-overload]


def unit(vectors: Floats) -> Floats:
    """Scale each row to length 1. A row of zeros stays as it is."""
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return scaled.astype(np.float32)
