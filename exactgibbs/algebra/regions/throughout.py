"""Whether a discrete answer is the same throughout the generic part, and if not, where it changes.

Classes and periods are constant there. Any other yes or no comes down to `Region.vanishes` and
`Region.holds`, whose "no" means "not at every value" and leaves a proviso. So the question is asked
once, the answer stands where its provisos hold, and it is asked again on the rest.
"""

from collections.abc import Callable, Iterator
from typing import TypeVar

import sympy

from exactgibbs.algebra.names import names_in
from exactgibbs.algebra.regions.constraints import Constraint
from exactgibbs.algebra.regions.decisions import Decision, Proviso, provisos
from exactgibbs.algebra.regions.field_map import FieldMap
from exactgibbs.algebra.regions.pieces import Piece
from exactgibbs.algebra.regions.region import Region
from exactgibbs.budget import timed
from exactgibbs.errors import UndecidedError, listing

Answer = TypeVar("Answer")


def answers_by_piece(
    region: Region, ask: Callable[[Region, FieldMap], Answer]
) -> Iterator[tuple[Piece, Answer]]:
    """Pieces that cover the generic part, the largest first, each with the answer on all of it.

    `ask` takes what a chain's or a model's `on` takes. The region that it gets knows the values of
    the parameters that are solved for, so arguments may still name them.
    """
    region.require_generic_part()
    pending = [Piece.of(region.generic_part)]
    while pending:
        piece = pending.pop()
        local = piece.region_with_values()
        with provisos() as relied_on:
            answer = ask(local, piece.field_map)
        standing = [Piece.of(local)]
        for proviso in relied_on:
            if standing and (constraint := _in_field_of(local, proviso)):
                standing, others = standing[0].split_by(constraint)
                pending += [other.within(piece) for other in others]
        for part in standing:
            yield part.within(piece), answer


@timed()
def failing_values(
    region: Region, holds: Callable[[Region, FieldMap], bool]
) -> dict[sympy.Symbol, sympy.Expr] | None:
    """Values in the generic part at which a statement is false, or None if there are none.

    Raises `UndecidedError` if the budget runs out first.

    >>> engine = eg.MarkovChain([[0, "p", "1-p"], ["1-p", 0, "p"], ["p", "1-p", 0]]).engine
    >>> def is_irreversible(region, field_map):
    ...     return not eg.MarkovChain.from_engine(engine.on(region, field_map)).is_reversible
    >>> failing_values(engine.region, is_irreversible)
    {p: 1/2}
    """
    pieces = (piece for piece, held in answers_by_piece(region, holds) if not held)
    return next((piece.point() for piece in pieces), None)


def _in_field_of(region: Region, proviso: Proviso) -> Constraint | None:
    """A proviso as a constraint on the region, or None if it holds at all values whatever."""
    field, constraint = proviso
    if field is region.field:
        return constraint
    if Region(field).has_point([constraint.negated()]) is Decision.NO:
        return None
    expression = field.to_sympy(field.quotient(constraint.polynomial))
    if foreign := names_in(expression) - region.field.names:
        raise UndecidedError(f"the answer may also depend on {listing(sorted(foreign))}")
    if not region.contains(expression):
        raise UndecidedError("the answer depends on roots or exponentials of its arguments")
    element = region.field.element(expression)
    return Constraint(region.signed(element), constraint.signs)
