"""Other ways to do what some built-ins do. If a failing kernel passes with one, that built-in was the cause."""

from clconform.reference.builtins.c_types import INTEGERS, CType
from clconform.reference.builtins.transfers import Transfer

# Its later name, which compilers for OpenCL C 2.0 and 3.0 have.
BARRIER = "#undef barrier\n#define barrier(fence) work_group_barrier(fence)\n"
ATOMICS = {
    "atomic_add": "#undef atomic_add\n#define atomic_add(p, x) atomic_sub(p, -(x))\n",
    "atomic_inc": "#undef atomic_inc\n#define atomic_inc(p) atomic_sub(p, -1)\n",
}


def _one_lane(row: Transfer, vector: CType) -> str:
    lane, place = f"((private {vector.element} *)&x)[l]", f"offset * {row.step(vector)} + l"
    scalar = row.name_at(1).replace("a_half", "_half")
    if row.stores:
        return f"{scalar}({lane}, {place}, p)" if row.halves else f"p[{place}] = {lane}"
    return f"{lane} = {scalar}({place}, p)" if row.halves else f"{lane} = p[{place}]"


def lane_by_lane(row: Transfer, vector: CType, with_doubles: bool) -> str:
    """For this vector type alone. The built-in's other overloads are passed on to the driver."""
    name = row.name_at(vector.lanes)
    lines = ["#pragma OPENCL EXTENSION cl_khr_fp64 : enable"] * with_doubles
    for element in (each for each in (*INTEGERS, "float", *["double"] * with_doubles) if each in row.elements):
        type = CType(element, vector.lanes)
        each_lane = f"for (int l = 0; l < {type.lanes}; l++) {_one_lane(row, type)};"
        for space in row.spaces:
            pointer = f"{space} {'half' if row.halves else element} *p"
            if row.stores:
                head = f"void other_{name}({type} x, size_t offset, {pointer})"
                body = each_lane if type == vector else f"{name}(x, offset, p);"
            else:
                head = f"{type} other_{name}(size_t offset, const {pointer})"
                body = f"{type} x; {each_lane} return x;" if type == vector else f"return {name}(offset, p);"
            lines.append(f"static __attribute__((overloadable)) {head} {{ {body} }}")
    return "\n".join([*lines, f"#undef {name}", f"#define {name} other_{name}", ""])
