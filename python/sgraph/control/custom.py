"""custom_jvp and custom_vjp. Their rules are traced at each call and stored as graphs."""

import dataclasses
import functools
import inspect
import types
from collections.abc import Callable, Sequence
from typing import Any

from sgraph.control.custom_rules import Rule, custom_jvp_p, custom_linear_p, recursive_rule
from sgraph.control.open_rules import OpenRules
from sgraph.control.predication import PREDICATE
from sgraph.core import tree
from sgraph.core.errors import ArgumentError, TypeMismatchError
from sgraph.core.graph import Graph
from sgraph.core.kept_checks import keeping_checks
from sgraph.core.primitive import after_p
from sgraph.core.trace import (
    Body,
    argument_names,
    check_callable,
    close_together,
    name_of,
    run_body,
)
from sgraph.core.tracer import NO_PARAMS, Tracer, next_serial
from sgraph.core.types import as_integers
from sgraph.core.values import as_tracer, convert, fit, full, widen
from sgraph.primitives.derivatives import add_tangents, instantiate
from sgraph.transforms.application import Side, example_tangents, positions
from sgraph.transforms.forward import has_tangent
from sgraph.transforms.masks import pick

Function = Callable[..., Any]
# A rule that calls its function with ever new shapes or static arguments is followed this far.
_MAX_NESTED_SIGNATURES = 4


@dataclasses.dataclass(eq=False)
class _Call:
    """One call of a function with a custom rule."""

    function: "_Custom"
    key: Any
    """Equal for calls that have the same graphs."""
    inputs: Side
    outputs: Side
    body: Body
    consts: list[Tracer]
    graph: Graph
    placeholder: int
    """The level of its self-references until its rule is finished."""
    anchor: Sequence[Tracer] = ()
    is_recursive: bool = False

    def apply(self, rule: Rule, operands: Sequence[Tracer]) -> list[Tracer]:
        return custom_jvp_p.bind_all(
            *self.consts, *operands, call_graph=self.graph, rule=rule, num_consts=len(self.consts)
        )


def _trace_rule(call: _Call, rule: Function, arguments: Sequence[Any]) -> Body:
    """Traces a rule. Meanwhile the function knows of `call`, so that the rule can call it."""

    def anchored(*traced: Any) -> Any:
        inputs = tree.leaves(traced)
        # A bool, so that it has no tangent if another custom function captures it.
        flag = full(False, PREDICATE)
        call.anchor = after_p.rebind([flag, *inputs[:1]], NO_PARAMS, [PREDICATE], None)
        with call.function._open_rules.entered(call, list(map(widen, inputs))):
            return rule(*traced)

    return run_body(anchored, arguments, f"rule_{call.function.__name__}", ["primals", "tangents"])


def _static_key(value: Any) -> Any:
    try:
        return tree.Static(value, "")
    except TypeMismatchError:
        return id(value)


def _pair(result: Any, name: str, parts: str) -> tuple[Any, Any]:
    if not isinstance(result, tuple | list) or len(result) != 2:
        raise TypeMismatchError(
            f"expected {name} to return a pair {parts}, got "
            f"{tree.structure(result).nodes[0].describe()}"
        )
    return result[0], result[1]


def _same_results(side: Side, result: Any, name: str) -> list[Tracer]:
    """The leaves of a rule's copy of the function's result, which must have its types."""
    leaves = tree.flatten_up_to(side.structure, result, name)
    paths = tree.paths(side.structure, name)
    return [
        convert(as_tracer(x, path), type.dtype)
        if weak and as_tracer(x, path).shape == type.shape
        else fit(x, type, path)
        for x, type, weak, path in zip(leaves, side.types, side.weak, paths)
    ]


def _dense_tangents(side: Side, tangents: Any, name: str) -> list[Tracer]:
    """A tangent for each inexact leaf. A rule may give anything for the others."""
    given = tree.flatten_up_to(side.structure, tangents, name, none_is_any=True)
    cleaned = tree.unflatten(
        side.structure, [t if has_tangent(type) else None for t, type in zip(given, side.types)]
    )
    dense = map(instantiate, side.flatten_tangents(cleaned, name), side.types)
    return pick(list(map(has_tangent, side.types)), list(dense))


class _Custom:
    def __init__(self, fn: Function, nondiff_argnums: int | Sequence[int] = ()) -> None:
        check_callable(fn, type(self).__name__)
        functools.update_wrapper(self, fn, updated=())
        self.__name__ = name_of(fn)
        self._fn = fn
        self._nondiff = as_integers(nondiff_argnums, "nondiff_argnums")
        self._open_rules: OpenRules[_Call] = OpenRules(self.__name__)

    def __get__(self, instance: object, owner: object = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def _jvp(
        self,
        call: _Call,
        statics: Sequence[Any],
        merged: Function,
        primals: tuple[Any, ...],
        tangents: tuple[Any, ...],
    ) -> list[Tracer]:
        """The flat results, then the tangents of the inexact ones."""
        raise NotImplementedError

    def _positional(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
        """Rules get every argument by position, with the defaults filled in."""
        try:
            bound = inspect.signature(self._fn).bind(*args, **kwargs)
        except (TypeError, ValueError) as error:
            if isinstance(error, ValueError) and not kwargs:
                return args
            raise TypeMismatchError(f"{self.__name__}: {error}") from None
        if not isinstance(self._fn, Graph):
            bound.apply_defaults()
        if set(kwargs) & set(bound.kwargs):
            raise ArgumentError(
                f"{self.__name__}: a function with a custom rule cannot take the keyword-only "
                f"arguments {sorted(bound.kwargs)}. Make them positional."
            )
        return bound.args

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        args = self._positional(args, kwargs)
        nondiff = sorted(positions(self._nondiff, len(args), "nondiff_argnums"))
        statics = [args[index] for index in nondiff]
        is_traced = [index not in nondiff for index in range(len(args))]
        names = pick(is_traced, argument_names(self._fn, len(args)))
        leaves, structure = tree.flatten(tuple(pick(is_traced, args)))
        leaves = list(map(as_tracer, leaves, tree.paths(structure, names)))
        operands = list(map(widen, leaves))
        inputs = Side(structure, [x.type for x in operands], [x.weak for x in leaves])
        key = (inputs, list(map(_static_key, statics)))

        def merged(traced: Sequence[Any]) -> list[Any]:
            remaining = iter(traced)
            return [next(remaining) if flag else arg for flag, arg in zip(is_traced, args)]

        own = self._open_rules.around(operands)
        if same := next((call for call in own if call.key == key), None):
            same.is_recursive = True
            results = same.apply(Rule(self.__name__, None, same.placeholder), operands)
            # This stands for a rule only inside that rule, so a jit function must not cache it.
            return same.outputs.build(
                [
                    after_p.rebind([x, *same.anchor], NO_PARAMS, [x.type], x.location)[0]
                    for x in results
                ]
            )

        body = run_body(
            lambda *traced: self._fn(*merged(traced)), inputs.build(operands), self.__name__, names
        )
        outputs = list(map(widen, body.outputs))
        (graph,), consts = close_together([(body, outputs)])
        side = Side(body.signature.out_tree, graph.out_types, [x.weak for x in body.outputs])
        call = _Call(self, key, inputs, side, body, consts, graph, -1 - next_serial())
        rule = Rule(self.__name__, None)
        if len(own) < _MAX_NESTED_SIGNATURES:
            rule = self._rule(call, operands, functools.partial(self._jvp, call, statics, merged))
        return keeping_checks(side.build(call.apply(rule, operands)), body.start, self.__name__)

    def _rule(self, call: _Call, operands: Sequence[Tracer], jvp: Function) -> Rule:
        """Traces the rule, and adds what it captures to the call's consts."""
        arguments = [call.inputs.build(operands), example_tangents(call.inputs)]
        while True:
            body = _trace_rule(call, jvp, arguments)
            before = len(call.consts)
            (call.graph, graph), call.consts = close_together(
                [(call.body, list(map(widen, call.body.outputs))), (body, body.outputs)],
                known=call.consts,
            )
            if not call.is_recursive:
                return Rule(self.__name__, graph)
            # Self-references pass the consts on, so they must be made again if there are more.
            if len(call.consts) == before:
                return recursive_rule(self.__name__, graph, call.placeholder)


class custom_jvp(_Custom):
    """Decorates a function whose derivative is given by a rule; see `defjvp`.

    The arguments at `nondiff_argnums` reach the function and its rule untouched. The function and
    the rule may capture outer values, but cannot be differentiated by them.
    """

    _user_rule: Function | None = None

    def defjvp(self, rule: Function) -> Function:
        """Sets `rule(*nondiff_args, primals, tangents) -> (out, out_tangent)`. Also a decorator.

        It must be linear in the tangents, for reverse mode. It may call the function itself.
        """
        check_callable(rule, "defjvp")
        self._user_rule = rule
        return rule

    def defjvps(self, *partials: Function | None) -> None:
        """Sets the rule from `partial(tangent, out, *primals)`, or None, for each argument."""

        def rule(primals: Sequence[Any], tangents: Sequence[Any]) -> tuple[Any, Any]:
            out = self(*primals)
            terms = [f(t, out, *primals) for f, t in zip(partials, tangents) if f and t is not None]
            return out, tree.map(
                lambda *leaves: functools.reduce(add_tangents, leaves), *terms
            ) if terms else None

        if self._nondiff:
            raise ArgumentError("defjvps cannot be used with nondiff_argnums. Use defjvp.")
        self._user_rule = rule

    def _jvp(
        self,
        call: _Call,
        statics: Sequence[Any],
        merged: Function,
        primals: tuple[Any, ...],
        tangents: tuple[Any, ...],
    ) -> list[Tracer]:
        if self._user_rule is None:
            raise ArgumentError(
                f"{self.__name__} has no rule yet. Give it one with @{self.__name__}.defjvp."
            )
        name = name_of(self._user_rule)
        out, tangent = _pair(
            self._user_rule(*statics, primals, tangents), name, "(out, out_tangent)"
        )
        return _same_results(call.outputs, out, f"the result of {name}") + _dense_tangents(
            call.outputs, tangent, f"the tangent from {name}"
        )


class custom_vjp(_Custom):
    """Decorates a function whose reverse-mode derivative is given by two rules; see `defvjp`.

    Forward mode cannot pass through it. Otherwise as `custom_jvp`.
    """

    _user_rules: tuple[Function, Function] | None = None

    def defvjp(self, fwd: Function, bwd: Function) -> None:
        """Sets `fwd(*args) -> (out, residuals)` and `bwd(*nondiff_args, residuals, cotangent)`.

        `bwd` returns a tuple with a cotangent for each other argument; None is zero.
        """
        check_callable(fwd, "defvjp")
        check_callable(bwd, "defvjp")
        self._user_rules = fwd, bwd

    def _jvp(
        self,
        call: _Call,
        statics: Sequence[Any],
        merged: Function,
        primals: tuple[Any, ...],
        tangents: tuple[Any, ...],
    ) -> list[Tracer]:
        if self._user_rules is None:
            raise ArgumentError(
                f"{self.__name__} has no rules yet. Give it them with {self.__name__}.defvjp(fwd, "
                "bwd)."
            )
        fwd, bwd = self._user_rules
        out, residuals = _pair(fwd(*merged(primals)), name_of(fwd), "(out, residuals)")
        results = _same_results(call.outputs, out, f"the result of {name_of(fwd)}")

        def backward(cotangent: Any) -> list[Tracer]:
            cotangents = bwd(*statics, residuals, cotangent)
            cotangents = tuple(cotangents) if isinstance(cotangents, list) else cotangents
            return _dense_tangents(call.inputs, cotangents, f"the cotangents from {name_of(bwd)}")

        # The residuals are whatever `bwd` captures, so only those that it uses are saved.
        arguments = [example_tangents(call.outputs)]
        body = run_body(backward, arguments, name_of(bwd), ["cotangent"], tree.leaves(primals))
        (graph,), saved = close_together([(body, body.outputs)])
        dots = map(widen, tree.leaves(tangents))
        return results + custom_linear_p.bind_all(*saved, *dots, rule=Rule(name_of(bwd), graph))
