"""Holds a catalogue operation's parameters to the values that a kernel is written for."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np

from clconform.harness.signatures.expressions import evaluate
from clconform.harness.signatures.meanings import Meaning, stated_meanings
from clconform.harness.signatures.parameters import case_lookup
from clconform.reference.operation import Operation
from clconform.reference.params import Choice, Context, Draw, Int, Parameter
from clconform.reports.errors import CannotRun, unknown


@dataclass(frozen=True)
class Narrowed(Parameter):
    """Another parameter, with just the values or the range of `meaning`."""

    kind: ClassVar[str] = "narrowed"
    like: Parameter
    meaning: Meaning
    is_stated: bool = field(default=True, kw_only=True)  # by the user, who must then hear if it is not allowed

    def _numbers(self, context: Context) -> list[Any]:
        lookup = case_lookup(context.rows, context.cols, context.params)
        return [evaluate(each, lookup) for each in self.meaning.range or self.meaning.values]

    def fit(self, value: Any, context: Context) -> Any:
        numbers = self._numbers(context)
        if self.meaning.range and numbers[0] > numbers[1]:
            raise CannotRun(f"the range of `{self.name}` must go from low to high, not {self.meaning}")
        if len(self.meaning.values) > 1 and not np.ndim(self.like.edge_values(context)[0]):
            raise CannotRun(f"`{self.name}` takes one value or a range, not {self.meaning}")
        wanted = np.clip(np.nan_to_num(value), *numbers) if self.meaning.range else np.squeeze(numbers)
        fitted = self.like.fit(wanted.tolist(), context)
        low, high = numbers if self.meaning.range else [np.resize(wanted, np.shape(fitted))] * 2
        if self.is_stated and not np.allclose(fitted, np.clip(fitted, low, high), rtol=1e-6, atol=0):
            raise CannotRun(f"the operation does not allow {self.name}={self.meaning}: it makes {wanted} into {fitted}")
        return fitted

    def edge_values(self, context: Context, every_channel: bool = False) -> Sequence[Any]:
        ends = self._numbers(context)
        return [*self.like.edge_values(context, every_channel), *ends] if self.meaning.range else ends[:1]

    def drawn(self, draw: Draw, context: Context) -> Any:
        if not self.meaning.range:
            return 0
        (low, high), value = self._numbers(context), np.nan_to_num(self.like.drawn(draw, context))
        span = high - low + isinstance(self.like, Int)
        return np.where((low <= value) & (value <= high), value, low + value % (span or 1)).tolist()

    def simpler(self, value: Any, context: Context) -> Iterator[Any]:
        low, high = self._numbers(context) if self.meaning.range else (1, 0)
        return (
            each
            for each in self.like.simpler(value, context)
            if np.all((low <= np.array(each)) & (np.array(each) <= high))
        )

    def stored(self, value: Any) -> list[str]:
        return self.like.stored(value)

    def restored(self, texts: Sequence[str], context: Context) -> Any:
        return int(texts[0]) if isinstance(self.like, Int) else self.like.restored(texts, context)


def declared(param: Parameter) -> Parameter:
    """As the catalogue has it."""
    return param.like if isinstance(param, Narrowed) else param


def narrowed(param: Parameter, meaning: Meaning, is_stated: bool = True) -> Parameter:
    if isinstance(param, Choice):
        known, words = {str(option): option for option in param.options}, str(meaning).split(",")
        for word in words:
            if word not in known:
                raise unknown(f"value of {param.name}", word, known)
        return replace(param, options=[known[word] for word in dict.fromkeys(words)])
    if not (meaning.range or meaning.values):
        raise CannotRun(f"--arg {param.name} takes a value or a range, not {meaning}")
    other = meaning if is_stated else "its usual value"
    return Narrowed(param.name, param, meaning, is_stated=is_stated, untested=f"{param.name} other than {other}")


def narrowings(args: Mapping[str, str], operation: Operation, arguments: Collection[str]) -> dict[str, Meaning]:
    """What the user said of an operation's parameters. `arguments` has the names of the kernel's own.

    A name that both have stands for both, unless its value is worked out or is given apart, as in `box.border`.
    """
    stated = stated_meanings(args, operation.name)
    return {
        name: stated[name]
        for name in (param.name for param in operation.params)
        if name in stated and (f"{operation.name}.{name}" in args or name not in arguments or not stated[name].names)
    }
