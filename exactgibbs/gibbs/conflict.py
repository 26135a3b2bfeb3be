"""The fewest conditionals that are to blame when a model is not g-compatible."""

from collections.abc import Sequence
from itertools import combinations

from exactgibbs.budget import require
from exactgibbs.gibbs.compatibility import EVERY_CLASS_CONSISTENT, verdict_of
from exactgibbs.gibbs.kernel import Kernel
from exactgibbs.gibbs.networks.factor_tables import merged_scopes
from exactgibbs.gibbs.obstructions import Loop, Obstruction
from exactgibbs.gibbs.system import KernelSystem


def minimal_conflict(system: KernelSystem, obstruction: Obstruction) -> Sequence[Kernel]:
    """Conditionals that alone have an inconsistent class, while no proper subset of them has."""
    blamed = {move.conditional for move in obstruction.moves}
    if len(blamed) == 2 and isinstance(obstruction, Loop) and system.is_positive_network:
        return [kernel for kernel in system.kernels if kernel.name in blamed]

    def conflicts(kernels: Sequence[Kernel]) -> bool:
        part = KernelSystem(system.space, system.region, kernels)
        return bool(kernels) and verdict_of(part) not in EVERY_CLASS_CONSISTENT

    kept = list(system.kernels)
    for kernel in sorted(kept, key=lambda kernel: kernel.name in blamed):
        if conflicts(rest := [other for other in kept if other is not kernel]):
            kept = rest
    # One more conditional can make a bad class transient, so deletion alone is not enough.
    require("states", 2 ** len(kept), "the search for a smaller conflict")
    for size in range(1, len(kept) - 1):
        for subset in combinations(kept, size):
            # If shared variables did not join them all, one part alone would conflict.
            if len(merged_scopes(k.targets + k.given for k in subset)) == 1 and conflicts(subset):
                return subset
    return kept
