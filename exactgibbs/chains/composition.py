"""The product of several sparse stochastic matrices, each given as its rows by index."""

import math
from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import chain
from operator import matmul

from exactgibbs.algebra.fields import Field
from exactgibbs.chains.vectors import Vector, combination

Rows = Mapping[int, Vector]

_SCIPY_FROM = 256
"""With 512 rows and ten factors SciPy was 3x faster; with fewer, importing it costs more."""


def compose(field: Field, factors: Sequence[Rows]) -> Rows:
    """The rows of the product. Each factor has a row for every column of the one before."""
    if not field.is_symbolic and len(factors[0]) >= _SCIPY_FROM:
        scales = [math.lcm(*{row.total for row in rows.values()}) for rows in factors]
        if math.prod(scales) < 2**63:
            return _in_machine_integers(factors, scales)
    product = factors[-1]
    for rows in reversed(factors[:-1]):  # From the right, each row is a sum of a few long ones.
        totals = {u: row.total for u, row in product.items()}
        weights = {u: row.weights for u, row in product.items()}
        sums = {u: combination(row.over(field, totals), weights) for u, row in rows.items()}
        product = {u: row.reduced(field) for u, row in sums.items()}
    return product


def _in_machine_integers(factors: Sequence[Rows], scales: Sequence[int]) -> Rows:
    """Every row of a factor is scaled to one sum, so no entry can pass the product of the sums."""
    from scipy.sparse import csr_array

    size = 1 + max(chain(*factors, *(row.weights for row in factors[-1].values())))
    matrices = []
    for rows, scale in zip(factors, scales, strict=True):
        sources = [u for u, row in rows.items() for _ in row.weights]
        targets = [v for row in rows.values() for v in row.weights]
        values = [int(w * scale // total) for row, total in rows.values() for w in row.values()]
        matrices.append(csr_array((values, (sources, targets)), shape=(size, size), dtype="int64"))
    product, total = reduce(matmul, matrices), math.prod(scales)
    columns, values = product.indices.tolist(), product.data.tolist()
    spans = ((u, slice(*product.indptr[u : u + 2])) for u in factors[0])
    return {u: Vector(dict(zip(columns[s], values[s], strict=True)), total) for u, s in spans}
