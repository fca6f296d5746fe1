import math
from typing import Any

import numpy as np

from . import _arrays, _core, _geometry, _grid, _options
from ._geometry import Geometry
from ._grid import Grid
from ._listener import Listener
from ._options import Value


@_options.listed(lambda option: option.of_operator)
class Operator:
    """The projector: A(volume) is a stack of line integrals, and A.T is its transpose.

    A result is float32, of the library and on the device of the argument. PyTorch can differentiate it, and SciPy
    takes it as a LinearOperator. With no grid, the geometry's default one is used.
    """

    dtype = np.dtype(np.float32)
    # Otherwise NumPy takes it for an array of one object in `y @ A`.
    __array_ufunc__ = None

    def __init__(self, geometry: Geometry, grid: Grid | None = None, **options: Value) -> None:
        self._geometry, self._transposed = geometry, False
        self._options = _grid.as_options(grid) | _options.converted(options)
        self._open()

    def _open(self) -> None:
        with Listener() as listener:
            self._engine = _core.Projector(_geometry.engine_of(self._geometry), self._options, listener)
        self._grid = _grid.from_engine(self._engine.grid)

    @property
    def geometry(self) -> Geometry:
        return self._geometry

    @property
    def grid(self) -> Grid:
        return self._grid

    @property
    def T(self) -> "Operator":
        """The transpose, which back-projects with no filter."""
        other = Operator.__new__(Operator)
        other.__dict__.update(self.__dict__, _transposed=not self._transposed)
        return other

    @property
    def shape(self) -> tuple[int, int]:
        """Of the matrix."""
        given, made = self._shapes()
        return math.prod(made), math.prod(given)

    def __call__(self, array: _arrays.Array) -> _arrays.Array:
        """Axes before the last three are a batch. With one slice and one row, an image and a sinogram may be 2D."""
        values = _arrays.dense(array)
        result_shape = self._result_shape(tuple(values.shape))
        batch = values.reshape(-1, *self._shapes()[0])
        if not _arrays.is_torch(batch):
            return self._multiply(batch).reshape(result_shape)
        from ._autograd import Product

        return Product.apply(batch, self).reshape(result_shape)

    def matvec(self, vector: _arrays.Array) -> _arrays.Array:
        """The product with a flat array, or with one column."""
        values = _arrays.dense(vector)
        if tuple(values.shape) not in ((self.shape[1],), (self.shape[1], 1)):
            raise ValueError(f"expected a vector of {self.shape[1]} values, not the shape {tuple(values.shape)}")
        return self(values.reshape(self._shapes()[0])).reshape(-1, *values.shape[1:])

    def __matmul__(self, vector: _arrays.Array) -> _arrays.Array:
        """As matvec."""
        return self.matvec(vector)

    def rmatvec(self, vector: _arrays.Array) -> _arrays.Array:
        """The same for the transpose."""
        return self.T.matvec(vector)

    def _shapes(self) -> tuple[tuple[int, int, int], tuple[int, int, int]]:
        """Of the argument and of the result."""
        volume, stack = self._grid.shape, self._geometry.shape
        return (stack, volume) if self._transposed else (volume, stack)

    def _result_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        given, made = self._shapes()
        if shape[-3:] == given:
            return (*shape[:-3], *made)
        views, rows, columns = self._geometry.shape
        image, sinogram = self._grid.shape[1:], (views, columns)
        if rows == self._grid.shape[0] == 1 and shape == (sinogram if self._transposed else image):
            return image if self._transposed else sinogram
        what = "stack (view, row, column)" if self._transposed else "volume (z, y, x)"
        raise ValueError(f"expected a {what} of shape {given}, not {shape}")

    def _multiply(self, batch: _arrays.Array) -> _arrays.Array:
        results = _arrays.empty((len(batch), *self._shapes()[1]), beside=batch)
        multiply = self._engine.backproject if self._transposed else self._engine.project
        with Listener() as listener:
            for index in range(len(batch)):
                multiply(_arrays.lent(batch[index]), _arrays.lent(results[index]), listener)
        return results

    def __repr__(self) -> str:
        return "<tomodesk.Operator from {} to {}>".format(*self._shapes())

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in self.__dict__.items() if name != "_engine"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._open()
