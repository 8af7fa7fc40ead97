"""Replaces a group of equations with a call of the fusion kernel."""

from sgraph.core import dtypes
from sgraph.core.editor import Editor, Site, number, uses
from sgraph.core.graph import Equation
from sgraph.core.tracer import Tracer
from sgraph.core.types import TensorType, tensor_type
from sgraph.core.values import convert, convert_p, full_p
from sgraph.passes.kernels.fusion import translations
from sgraph.passes.kernels.fusion.groups import Group, Level, geometry
from sgraph.passes.kernels.fusion.instructions import CARRIERS, Op, Program, Reduction, Value
from sgraph.passes.kernels.fusion.translations import ELEMENTWISE, REDUCTIONS, Terms
from sgraph.passes.kernels.fusion.views import VIEWS, view_of
from sgraph.primitives import bitwise
from sgraph.primitives.arithmetic import add_p, div_p, mul_p, neg_p, sub_p
from sgraph.primitives.broadcast import broadcast_p, reduce_sum_p
from sgraph.primitives.foreign_call import call_kernel
from sgraph.primitives.layout import reshape_p
from sgraph.primitives.piecewise import abs_p, max_p, min_p
from sgraph.primitives.selection import COMPARISONS, select_p

# XLA and the kernel give the same bits for these, unless a sum takes in a product.
_REPEATABLE = COMPARISONS | {
    convert_p, add_p, sub_p, mul_p, div_p, neg_p, abs_p, select_p,
    bitwise.and_p, bitwise.or_p, bitwise.not_p,
}  # fmt: skip
_MOST_REPEATED = 4


class _Storage:
    """Which values of a group the kernel stores. Their users compute the other exports again."""

    def __init__(
        self, group: Group, members: list[Site], exports: dict[Site, bool], repeated: set[int]
    ) -> None:
        self._group, self._repeated = group, repeated
        self._keeps_rows = any(x.primitive is broadcast_p for x in members)
        self.stored: dict[Tracer, None] = {}
        for x, needs_storage in exports.items():
            self._provide(x, needs_storage or not self._is_cheap(x))

    def _provide(self, x: Tracer, is_stored: bool) -> None:
        level = self._group.members.get(number(x))
        if level is None or x in self.stored:
            return
        if level is not Level.WHOLE:
            is_stored = self._keeps_rows or x.primitive in REDUCTIONS
        if is_stored and x.primitive not in VIEWS:
            self.stored[x] = None
            return
        for operand in x.operands:
            self._provide(operand, is_stored)

    def _is_cheap(self, root: Tracer) -> bool:
        """Whether a few operations give it from one stored array of its size, or one from two."""
        stack, operations, arrays = [(root, False)], set(), set()
        while stack:
            x, is_added = stack.pop()
            is_member = self._group.members.get(number(x)) is Level.WHOLE
            if x in self.stored or not (is_member or number(x) in self._repeated):
                if x.primitive is not full_p and view_of(x).base.size >= self._group.size:
                    arrays.add(x)
                continue
            if x.primitive not in VIEWS:
                operations.add(x)
                is_exact = x.primitive in _REPEATABLE and not (is_added and x.primitive is mul_p)
                if not is_exact or len(operations) > _MOST_REPEATED:
                    return False
            stack += [(y, is_added or x.primitive in (add_p, sub_p)) for y in x.operands]
        return len(arrays) <= (2 if len(operations) == 1 else 1)


class _Emitter:
    def __init__(self, group: Group, repeated: set[int]) -> None:
        self.program = Program()
        self._group, self._repeated = group, repeated
        self._values: dict[tuple[Tracer, bool], Value] = {}

    def value(self, x: Tracer, is_per_row: bool) -> Value:
        if (known := self._values.get((x, is_per_row))) is None:
            known = self._values[x, is_per_row] = self._emit(x, is_per_row)
        return known

    def _emit(self, x: Tracer, is_per_row: bool) -> Value:
        program, primitive = self.program, x.primitive
        if number(x) in self._group.members:
            if primitive in REDUCTIONS:
                return translations.reduce_rows(program, self._terms(x, True), x.dtype)
            if primitive is broadcast_p:
                row = self.value(x.operands[0], True)
                return Value(program.add(Op.SPREAD, CARRIERS[x.dtype], row.number), x.dtype, False)
        elif number(x) not in self._repeated:
            view = view_of(x)
            if view.base.primitive is full_p:
                return program.constant(view.base.params["value"], x.dtype, is_per_row)
            return program.load(view, is_per_row)
        operands = [self.value(operand, is_per_row) for operand in x.operands]
        return ELEMENTWISE[primitive].emit(program, *operands, **x.params)

    def _terms(self, total: Tracer, is_of_rows: bool) -> Terms:
        (x,) = total.operands
        is_product = x.primitive is mul_p and number(x) in self._group.members and uses(x) == 1
        if (
            is_product
            and is_of_rows
            and total.primitive is reduce_sum_p
            and x.dtype in (dtypes.F32, dtypes.F64)
        ):
            values, factors = (self.value(operand, False) for operand in x.operands)
            return Terms(Reduction.SUM_OF_PRODUCTS, values, factors.number)
        return translations.terms(self.program, total.primitive, self.value(x, False))

    def store(self, x: Site, index: int) -> TensorType:
        """Writes `x` to a result of the type that this returns, which may have a wider dtype."""
        program = self.program
        if x.primitive not in REDUCTIONS or (x, True) in self._values:
            value = self.value(x, self._group.members[x.value] is Level.ROW)
            program.add(Op.STORE, x.dtype, program.as_stored(value), index)
            return x.type
        shape = geometry(x)
        assert shape
        reduction, value, factors = terms = self._terms(x, shape.batch is None)
        op = Op.STORE_COLUMN_REDUCTION if shape.batch else Op.STORE_ROW_REDUCTION
        dtype = terms.dtype
        program.add(op, dtype, value.number, reduction, factors, index)
        if reduction == Reduction.ARG_MAXIMUM:
            dtype = dtypes.I64 if x.dtype.itemsize == 8 else dtypes.I32
        return tensor_type(x.dtype if x.dtype.itemsize == dtype.itemsize else dtype, x.shape)


def _selects(x: Tracer) -> bool:
    if x.primitive in (max_p, min_p):
        return all(operand.primitive is not full_p for operand in x.operands)
    return REDUCTIONS.get(x.primitive, Reduction.SUM) >= Reduction.MAXIMUM


def _call(
    group: Group, members: list[Site], stored: list[Site], repeated: set[int]
) -> dict[Tracer, Tracer]:
    emitter = _Emitter(group, repeated)
    # Reductions come last, when it is known whether the kernel itself uses them.
    stored = [x for x in stored if x.primitive not in REDUCTIONS] + [
        x for x in stored[::-1] if x.primitive in REDUCTIONS
    ]
    types = [emitter.store(x, index) for index, x in enumerate(stored)]
    program, batch = emitter.program, group.batch or 1
    columns = group.columns or group.size
    results = call_kernel(
        "sgraph.fusion",
        list(program.operands),
        types,
        flops=group.size * len(program),
        selects=any(map(_selects, members)),
        shape=(batch, group.size // batch // columns, columns),
        program=program.fields(),
        views=program.views,
    )
    return {x: convert(result, x.dtype) for x, result in zip(stored, results)}


def replace_group(editor: Editor, group: Group, repeated: set[int]) -> list[Equation]:
    """Returns the equations that take the place of its last member.

    `repeated` has the values that their users compute again, and gains this group's.
    """
    members = list(map(editor.tracer, group.members))
    exports = {
        x: group.exports[x.value]
        for x in members
        if x.value in group.exports and editor.uses[x.value]
    }
    stored = _Storage(group, members, exports, repeated).stored
    known = _call(group, members, [x for x in members if x in stored], repeated) if stored else {}

    def outside(x: Tracer) -> Tracer:
        if number(x) in group.members and x not in known:
            operands = list(map(outside, x.operands))
            (known[x],) = x.primitive.rebind(operands, x.params, [x.type], x.location)
        return known.get(x, x)

    replacements = [(x.equation, outside(x)) for x in exports]
    added = [new for old, result in replacements for new in editor.replace(old, [result])]
    again = [
        editor.site(new)
        for new in added
        if new.primitive in _REPEATABLE or new.primitive is reshape_p
    ]
    repeated.update([x.value for x in again if x.size == group.size])
    editor.release_tracers()
    return added
