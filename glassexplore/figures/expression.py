"""Expression trees: computations that can be evaluated, compared and printed as Python.

The same tree does all three, so copied code gives the numbers that were shown, and sessions that
request equal expressions share one result.
"""

import operator
from collections import deque
from collections.abc import Callable, Hashable, Iterator, Mapping
from copy import copy
from typing import Any, Self

from glassexplore.support.progress import Progress, ignore_progress

PROGRESS = object()  # placeholder argument for the evaluator's `progress` callback

_OPERATORS = {"+": operator.add, "-": operator.sub, "/": operator.truediv}


class Expression:
    """An unevaluated expression. Generated code assigns one with a `name` to that variable."""

    name = ""

    @property
    def key(self) -> Hashable:
        """The identity of this expression. Two of one type are equal if their keys are."""
        raise NotImplementedError

    def evaluate(self, evaluator: Evaluator) -> Any:
        """Return the value or, if `is_progressive`, an iterator of successive estimates."""
        raise NotImplementedError

    @property
    def is_progressive(self) -> bool:
        return False

    def assign_name(self, name: str) -> Self:
        """Return a copy that generated code assigns to the variable `name`."""
        renamed = copy(self)
        renamed.name = name
        return renamed

    def with_value(self, value: Any) -> PrecomputedValue:
        """Attach the result `value`, so that this expression is printed but never evaluated."""
        return PrecomputedValue(self, value)

    def precompute(self) -> PrecomputedValue:
        """Evaluate this expression now, and return it with its result attached."""
        return self.with_value(Evaluator()(self))

    def call_method(self, name: str, /, *args: Any, **kwargs: Any) -> Call:
        """Return the expression `self.name(*args, **kwargs)`."""
        return Call(self.get_attribute(name), *args, **kwargs)

    def get_attribute(self, name: str) -> Attribute:
        """Return the expression `self.name`."""
        return Attribute(self, name)

    def get_item(self, index: Any) -> Item:
        """Return the expression `self[index]`."""
        return Item(self, index)

    def __add__(self, other: Any) -> BinaryOperation:
        return BinaryOperation(self, "+", other)

    def __sub__(self, other: Any) -> BinaryOperation:
        return BinaryOperation(self, "-", other)

    def __truediv__(self, other: Any) -> BinaryOperation:
        return BinaryOperation(self, "/", other)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Expression) and type(self) is type(other) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)


class Call(Expression):
    """`function(*args, **kwargs)`. An argument, or an entry of a list, may be an expression."""

    def __init__(
        self, function: Callable[..., Any] | Expression, /, *args: Any, **kwargs: Any
    ) -> None:
        self.function, self.args, self.kwargs = function, args, kwargs

    @property
    def key(self) -> Hashable:
        return self.function, _to_hashable(self.args), _to_hashable(self.kwargs)

    def evaluate(self, evaluator: Evaluator) -> Any:
        kwargs = {name: evaluator(value) for name, value in self.kwargs.items()}
        return evaluator(self.function)(*map(evaluator, self.args), **kwargs)


class GeneratorCall(Call):
    """A call that yields successive estimates. A card shows each; its value is the last."""

    @property
    def is_progressive(self) -> bool:
        return True


class Attribute(Expression):
    def __init__(self, owner: Expression, attribute_name: str) -> None:
        self.owner, self.attribute_name = owner, attribute_name

    @property
    def key(self) -> Hashable:
        return self.owner, self.attribute_name

    def evaluate(self, evaluator: Evaluator) -> Any:
        return getattr(evaluator(self.owner), self.attribute_name)


class Item(Expression):
    def __init__(self, owner: Expression, index: Any) -> None:
        self.owner, self.index = owner, index

    @property
    def key(self) -> Hashable:
        return self.owner, _to_hashable(self.index)

    def evaluate(self, evaluator: Evaluator) -> Any:
        return evaluator(self.owner)[evaluator(self.index)]


class BinaryOperation(Expression):
    def __init__(self, left: Expression, symbol: str, right: Any) -> None:
        self.left, self.symbol, self.right = left, symbol, right

    @property
    def key(self) -> Hashable:
        return self.left, self.symbol, self.right

    def evaluate(self, evaluator: Evaluator) -> Any:
        return _OPERATORS[self.symbol](evaluator(self.left), evaluator(self.right))


class Mutation(Expression):
    """The object that `constructor` returns, after `object.method_name(*args)` has modified it."""

    def __init__(self, constructor: Call, method_name: str, *args: Any) -> None:
        self.constructor, self.method_name, self.args = constructor, method_name, args

    @property
    def key(self) -> Hashable:
        return self.constructor, self.method_name, _to_hashable(self.args)

    def evaluate(self, evaluator: Evaluator) -> Any:
        target = self.constructor.evaluate(evaluator)  # not memoized, as it is modified
        getattr(target, self.method_name)(*map(evaluator, self.args))
        return target


class WithSetup(Expression):
    """`result`, after `setup` has been called for its side effect."""

    def __init__(self, setup: Call, result: Expression) -> None:
        self.setup, self.result = setup, result

    @property
    def key(self) -> Hashable:
        return self.setup, self.result

    def evaluate(self, evaluator: Evaluator) -> Any:
        evaluator(self.setup)
        return evaluator(self.result)


class FreeVariable(Expression):
    """A variable that generated code expects the user to have defined."""

    def __init__(self, identifier: str) -> None:
        self.identifier = identifier

    @property
    def key(self) -> Hashable:
        return self.identifier

    def evaluate(self, evaluator: Evaluator) -> Any:
        raise NameError(f"The free variable {self.identifier!r} needs with_value().")


class PrecomputedValue(Expression):
    """An `expression` that is printed but not evaluated, because its `value` is available.

    `value` may itself be an expression, such as a cached equivalent, which is evaluated instead.
    Any other value is compared by identity.
    """

    def __init__(self, expression: Expression, value: Any) -> None:
        self.expression, self.value, self.name = expression, value, expression.name

    @property
    def key(self) -> Hashable:
        return self.value if isinstance(self.value, Expression) else id(self.value)

    def evaluate(self, evaluator: Evaluator) -> Any:
        return evaluator(self.value) if isinstance(self.value, Expression) else self.value


class Evaluator:
    """Evaluates expressions, each object at most once.

    `overrides` maps expressions to values, which replace the result of any equal expression.
    """

    def __init__(
        self,
        progress: Progress = ignore_progress,
        overrides: Mapping[Expression, Any] | None = None,
    ) -> None:
        self._progress, self._overrides = progress, overrides or {}
        # Keyed by identity, as arguments need not be hashable.
        self._results: dict[int, tuple[Expression, Any]] = {}

    def __call__(self, value: Any) -> Any:
        if value is PROGRESS:
            return self._progress
        if type(value) in (list, tuple) and any(isinstance(entry, Expression) for entry in value):
            return type(value)(map(self, value))
        if not isinstance(value, Expression):
            return value
        if id(value) not in self._results:
            self.store_result(value, deque(self.iter_estimates(value), maxlen=1).pop())
        return self._results[id(value)][1]

    def iter_estimates(self, expression: Expression) -> Iterator[Any]:
        """Yield each estimate of a progressive `expression`, or the single value of any other."""
        if self._overrides and expression in self._overrides:
            yield self._overrides[expression]
        elif expression.is_progressive:
            yield from expression.evaluate(self)
        else:
            yield expression.evaluate(self)

    def store_result(self, expression: Expression, value: Any) -> None:
        """Store `value` as the result of `expression`, such as one computed in another thread."""
        self._results[id(expression)] = expression, value


def _to_hashable(value: Any) -> Any:
    if type(value) is dict:
        return tuple((name, _to_hashable(entry)) for name, entry in sorted(value.items()))
    return tuple(map(_to_hashable, value)) if type(value) in (list, tuple) else value
