"""Finding an identity that shows a polynomial's sign: by its terms, or by Pólya."""

from __future__ import annotations

from typing import TYPE_CHECKING

from flint import fmpq

from exactgibbs.algebra.positivity.coordinates import Coordinates
from exactgibbs.algebra.positivity.identities import Identity, evident_signs
from exactgibbs.algebra.positivity.polynomials import Factor, multiplied
from exactgibbs.algebra.reals import variables_of
from exactgibbs.algebra.regions.constraints import ANY
from exactgibbs.lazy import cached_property

if TYPE_CHECKING:
    from exactgibbs.algebra.positivity.descent import Landscape

_POLYA_ROUNDS = 40
_POLYA_TERMS = 30_000
"""A form longer than this gets no further multiplier."""
_EXPLORED_TERMS = 100_000
MARGINS = fmpq(1, 100), fmpq(1, 10**5)
"""To show f > 0 where terms may all vanish, show f - margin >= 0."""


class SignSearch:
    """One polynomial in some coordinates. Each way to its sign is tried once."""

    def __init__(self, factor: Factor, coordinates: Coordinates) -> None:
        self.factor, self.coordinates = factor, coordinates
        self.form = coordinates.homogeneous(factor.polynomial)

    @property
    def fits_floats(self) -> bool:
        """Whether it is short enough to be explored with floats."""
        return len(self.form) <= _EXPLORED_TERMS

    @cached_property
    def landscape(self) -> Landscape:
        from exactgibbs.algebra.positivity.descent import Landscape  # It imports NumPy.

        return Landscape(self.form, self.coordinates.free)

    @cached_property
    def by_terms(self) -> Identity | None:
        """The identity that only rewrites it, if its terms then have one sign."""
        return self._by_polya(rounds=0)

    @cached_property
    def by_multiplier(self) -> Identity | None:
        """The same after some of Pólya's multipliers."""
        return self._by_polya(_POLYA_ROUNDS) if self._may_have_multiplier else None

    @cached_property
    def with_margin(self) -> Identity | None:
        """The same for the polynomial moved a little towards zero, which shows that it is not."""
        margins = MARGINS if self._may_have_multiplier else ()
        return next(filter(None, (self._by_polya(_POLYA_ROUNDS, m) for m in margins)), None)

    @property
    def is_evident(self) -> bool:
        """Whether its sign shows without squares."""
        return bool(self.by_terms or self.by_multiplier)

    @property
    def _may_have_multiplier(self) -> bool:
        return self.coordinates.free.isdisjoint(variables_of(self.form)) and self.possible_sign != 0

    def _by_polya(self, rounds: int, margin: fmpq | int = 0) -> Identity | None:
        coordinates, form = self.coordinates, self.form
        sign = 1 if form.leading_coefficient() > 0 else -1
        form = sign * form
        if margin:
            form = coordinates.homogeneous(sign * self.factor.polynomial - margin)
        step, visible = coordinates.multiplier(form)
        for power in range(rounds + 1):
            if evident_signs(form, coordinates.signs) != ANY:
                multiplier = visible**power
                remainder = form + margin * multiplier
                return Identity(self.factor, sign, coordinates.quantities, multiplier, remainder)
            if power == rounds or len(form) > _POLYA_TERMS:
                break
            form = multiplied(form, step)
        return None

    @cached_property
    def possible_sign(self) -> int:
        """The only sign that it may keep throughout, or 0 if it seems to change."""
        last = self.form.coefficient(len(self.form) - 1)
        # The first term wins in some corner, and so does the last.
        if self.form.leading_coefficient() * last < 0 or not self.fits_floats:
            return 0
        return sum(self.landscape.signs_seen())
