"""The record that defines an allowance."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from clconform.reference.accuracy.accepted import Accepted
from clconform.reference.allowances.releases import nearest_known
from clconform.reference.depths import Array
from clconform.reference.operands import Params, Region
from clconform.reference.operation import Maths, Operation
from clconform.reference.pixels import Signature


@dataclass(frozen=True)
class Claim:
    """A result that the model rejected, with all that is needed to look at it again."""

    operation: Operation
    maths: Maths
    sources: Sequence[Array]
    params: Params
    output: int  # which destination
    accepted: Accepted
    actual: Array
    # Which rows of the model's answer for these sources `accepted` and `actual` hold.
    rows: slice = field(default_factory=lambda: slice(None))
    # The first source with all its rows and its parent, for a deviation that carries errors from row to row.
    whole_source: Array | None = None

    @property
    def signature(self) -> Signature:
        return self.maths.signature

    @property
    def operands(self) -> list[Array]:
        """The sources, then the scalar if there is one."""
        scalar = [np.array(self.params["scalar"], np.float64)] if "scalar" in self.params else []
        return [*self.sources, *scalar]

    @property
    def own_params(self) -> dict[str, Any]:
        """Those that the model takes."""
        names = {param.name for param in self.operation.params}
        return {name: value for name, value in self.params.items() if name in names}

    def accepted_with(
        self, maths: Maths | None = None, sources: Sequence[Array] | None = None, **params: object
    ) -> Array:
        """Where the model would accept the result, given other arithmetic, sources or parameters."""
        answers = self.operation.accepted(maths or self.maths, sources or self.sources, self.own_params | params)
        return answers[self.output].rows(self.rows).contains(self.actual)


@dataclass(frozen=True, kw_only=True)
class Exemption:
    """A named reason, and the variants that it may apply to."""

    name: str
    reason: str
    operations: tuple[Operation, ...]
    depths: tuple[str, ...] = ()  # applies only where some image has one of these depths; () for all
    versions: tuple[str, ...] = ()  # of OpenCV, from `RELEASES`; () for all
    # Whether one of those releases needs it for these types, where that differs from release to release.
    needed_by: Callable[[str, Signature], bool] = lambda release, signature: True

    def covers(self, operation: Operation, signature: Signature, version: str = "") -> bool:
        """`version` is that of the OpenCV whose result is judged. Any other kernel has none."""
        return (
            (operation.original or operation) in self.operations
            and (not self.depths or not signature.depths.isdisjoint(self.depths))
            and (not version or self._holds_in(nearest_known(version), signature))
        )

    def _holds_in(self, release: str, signature: Signature) -> bool:
        return (not self.versions or release in self.versions) and self.needed_by(release, signature)


@dataclass(frozen=True, kw_only=True)
class Allowance(Exemption):
    """Accepts more than the model does. `excuses` says which elements (or gives one bool for all)."""

    excuses: Callable[[Claim], Array | bool]
    suits_any_model: bool = False  # it can be asked for on an operation of the user's own too


@dataclass(frozen=True, kw_only=True)
class Gap(Exemption):
    """Calls that are not put to CPU OpenCV, because it refuses them or they corrupt its memory."""

    applies: Callable[[Signature, Params], bool] = lambda signature, params: True
    # Where it depends on the first source's size, or on its place in its parent, this must hold too.
    applies_to_source: Callable[[Region, Params], bool] | None = None
