import sgraph as sg
from sgraph.core.dtypes import BF16, F32, U8
from sgraph.passes.kernels.fusion.instructions import Op, Program
from sgraph.passes.kernels.fusion.views import view_of


def test_repeated_and_unused_instructions_are_left_out():
    def check(x):
        program = Program()
        program.constant(2.0, F32, False)
        a, b = (program.load(view_of(x), False) for _ in range(2))
        program.add(Op.STORE, F32, program.apply(Op.ADD, a, b).number, 0)
        assert list(program.operands.values()) == [0] and program.views == [0, 1, 6, 1]
        assert list(program.fields()) == [0, 11, 0, 0, 0, 0, 18, 11, 0, 0, 0, 0, 4, 11, 1, 0, 0, 0]

    sg.trace(check, sg.f32[2, 3])


def test_a_narrow_value_is_rounded_once():
    program = Program()
    for dtype in BF16, U8:
        one = program.constant(1, dtype, False)
        total = program.rounded(program.apply(Op.ADD, one, one))
        count = len(program)
        assert program.rounded(total) == total and len(program) == count
        assert program.as_stored(total) == total.number - 1
