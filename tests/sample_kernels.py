"""Small kernels with no operation in the catalogue. Those of one program are compiled only once between them."""

from clconform.harness.api import (
    Binding,
    Launch,
    Operand,
    Operation,
    PixelType,
    Program,
    Values,
    signatures,
    standard_arguments,
)

_HEAD = """
#define BROKEN 1
kernel void k(global const uchar *a, int a_step, int a_offset, global uchar *dst, int dst_step, int dst_offset,
              int rows, int cols, int mode)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= cols || y >= rows) return;
    global const T *p = (global const T *)(a + y * a_step + a_offset) + x;
    global T *q = (global T *)(dst + y * dst_step + dst_offset) + x;
    switch (BROKEN ? mode : 0) {
"""


def family(type, **bodies):
    """Each body sets `*q` from `*p`. Returns a function that binds one by its name."""
    pixel = PixelType.parse(type)
    source = Operand("a", float_values=Values(0, 1, smallest=2**-12))
    operation = Operation(name="k", signatures=signatures([pixel.depth], [1]), operands=[source])
    cases = "".join(f"    case {mode}: {body} break;\n" for mode, body in enumerate(bodies.values()))
    program = Program(f"{_HEAD}{cases}    }}\n}}\n", [f"-DT={pixel.c_channel}"])

    def bind(name, **options):
        def launch(case):
            return Launch(
                [*standard_arguments(case), list(bodies).index(name)], (case.dst.cols, case.dst.rows), (16, 4)
            )

        return Binding(operation, lambda variant: program, launch, name=name, **options)

    return bind
