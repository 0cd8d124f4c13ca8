"""The faults, which are model-written. Each breaks one built-in of PoCL in one narrow way."""

from collections.abc import Sequence
from typing import NamedTuple

from clconform.reference.builtins.c_types import CType
from clconform.reference.builtins.table import FUNCTIONS


class Fault(NamedTuple):
    name: str  # of the built-in, as its probes have it
    kind: str
    prelude: str  # put before every program


def _taking_over(name: str, parameters: str, body: str) -> str:
    """In the body, REAL is the driver's own. PoCL has a macro for most built-ins, and plain functions for the rest."""
    real = f"real_{name}"
    return (
        f"#ifdef {name}\n#define {real} _cl_{name}\n#else\n#define {real} {name}\n#endif\n"
        f"#undef {name}\n#define {name}({parameters}) {body.replace('REAL', real)}\n"
    )


def wrong(
    name: str, kind: str, result: str, on: str = "", widths: Sequence[int] = (), lane: int | None = None
) -> Fault:
    """`result` gives one lane from the operands x, y and z and the right result r, on the elements listed in `on`."""
    row, blocks = FUNCTIONS[name], {}
    for overload in row.overloads():
        if overload.form or overload.element == "half" or overload.element not in (on.split() or row.elements):
            continue
        if overload.width in (widths or row.widths):
            arguments, [outcome] = row.operands(overload)
            names = "xyz"[: len(arguments)]
            lanes = "".join(
                f"{each.type.element} {name} = ((private {each.type.element} *)&{name}_)[l_]; "
                for name, each in zip(f"{names}r", (*arguments, outcome), strict=True)
            )
            same = " && ".join(
                f"__builtin_types_compatible_p(__typeof__({name}_), {CType(*each.type)})"
                for name, each in zip(names, arguments, strict=True)
            )
            first, end = (0, outcome.type.lanes) if lane is None else (lane, lane + 1)
            store = f"((private {outcome.type.element} *)&r_)[l_] = {result};"
            spelling = row.call(overload, names).partition("(")[0]
            block = f"if ({same}) for (int l_ = {first}; l_ < {end}; l_++) {{ {lanes}{store} }}"
            blocks.setdefault(spelling, []).append(block)
    held = "".join(f"__auto_type {each}_ = ({each}__); " for each in names)
    call = f"__auto_type r_ = REAL({', '.join(f'{each}_' for each in names)});"
    parameters = ", ".join(f"{each}__" for each in names)
    macros = (
        _taking_over(key, parameters, f"({{ {held}{call} {' '.join(each)} r_; }})") for key, each in blocks.items()
    )
    return Fault(name, kind, "".join(macros))


def replaced(name: str, kind: str, call: str, body: str) -> Fault:
    spelling, _, parameters = call.rstrip(")").partition("(")
    return Fault(name, kind, _taking_over(spelling, parameters, body))


TYPE, WIDTH, EDGE, ROUNDING, ACCURACY = "one type", "one width", "one edge value", "one rounding mode", "accuracy"
MEMORY = "memory, work-groups and images"
_VECTORS = (2, 3, 4, 8, 16)

FAULTS = [
    wrong("hadd", TYPE, "(short)(x + y) >> 1", "short"),
    wrong("rhadd", TYPE, "(x + y + 1) >> 1", "uint"),
    wrong("sub_sat", TYPE, "x - y", "char"),
    wrong("abs_diff", TYPE, "(short)(x - y) < 0 ? y - x : x - y", "short"),
    wrong("mul_hi", TYPE, "x < 0 && y < 0 ? r + 1 : r", "long"),
    wrong("mad_sat", TYPE, "x * y > 255 ? 255 : x * y + z", "uchar"),
    wrong("rotate", TYPE, "y > 16 ? x : r", "ushort"),
    wrong("popcount", TYPE, "x < 0 ? r + 24 : r", "char"),
    wrong("upsample", TYPE, "r | (char)y", "char"),
    wrong("mul24", TYPE, "(uint)((int)(x << 8) >> 8) * y", "uint"),
    wrong("max", TYPE, "(long)x > (long)y ? x : y", "ulong"),
    wrong("isgreaterequal", TYPE, "x != x || y != y ? -1 : r", "double", _VECTORS),
    wrong("isnormal", TYPE, "x != 0 && x < FLT_MIN && x > -FLT_MIN ? 0 : r", "double"),
    wrong("bitselect", TYPE, "r & 0x7fffffffffffffffL", "long", _VECTORS),
    wrong("fdim", TYPE, "(float)r", "double"),
    wrong("convert_float", TYPE, "(float)(int)x", "uint"),
    wrong("convert_double", TYPE, "(double)(x & ~1UL)", "ulong"),
    wrong("convert_ushort_sat", TYPE, "x", "char"),
    wrong("add_sat", WIDTH, "x + y", widths=[3], lane=2),
    wrong("clz", WIDTH, "r ? r : 1", widths=[16], lane=15),
    wrong("mad_hi", WIDTH, "r - z", widths=[8], lane=4),
    wrong("trunc", WIDTH, "x < -1 && r != x ? r - 1 : r", widths=[3]),
    wrong("copysign", WIDTH, "x", widths=[16], lane=9),
    wrong("isless", WIDTH, "-r", widths=[2]),
    wrong("signbit", WIDTH, "x < 0 ? -1 : 0", widths=[8]),
    wrong("select", WIDTH, "z ? y : x", widths=[2]),
    wrong("step", WIDTH, "y > x", widths=[4]),
    wrong("log10", WIDTH, "r * 1.000002f", widths=[1]),
    wrong("convert_short_sat", WIDTH, "r == 32767 ? 32766 : r", widths=[3]),
    wrong("convert_uint", WIDTH, "r & 0x7fffffff", widths=[16], lane=7),
    replaced(
        "any",
        WIDTH,
        "any(x)",
        "({ __auto_type v_ = (x); if (vec_step(v_) == 16) ((char *)&v_)[sizeof v_ - 1] = 0; REAL(v_); })",
    ),
    replaced(
        "dot",
        WIDTH,
        "dot(x, y)",
        "({ __auto_type v_ = (x); if (vec_step(v_) == 4) ((uint *)&v_)[2] ^= 256; REAL(v_, y); })",
    ),
    replaced("shuffle2", WIDTH, "shuffle2(x, y, m)", "REAL(x, vec_step(x) == 8 ? (x) : (y), m)"),
    wrong("abs", EDGE, "x == SHRT_MIN ? SHRT_MAX : r", "short"),
    wrong("fmin", EDGE, "y != y ? y : r"),
    wrong("fmod", EDGE, "y == INFINITY ? NAN : r"),
    wrong("hypot", EDGE, "x != x || y != y ? NAN : r"),
    wrong("atan2", EDGE, "x == 0 && y == 0 ? x : r"),
    wrong("pown", EDGE, "x == 0 && y == 0 ? NAN : r"),
    wrong("powr", EDGE, "x == 1 && y == INFINITY ? 1 : r"),
    wrong("rootn", EDGE, "x < 0 && y == -3 ? NAN : r"),
    wrong("cbrt", EDGE, "x == 0 ? 0 : r"),
    wrong("ceil", EDGE, "r == 0 ? 0 : r"),
    wrong("round", EDGE, "x == 0.49999997f ? 1 : r", "float"),
    wrong("nextafter", EDGE, "x == FLT_MAX && y > x ? x : r", "float"),
    wrong("logb", EDGE, "x != 0 && r < -126 ? -127 : r", "float"),
    wrong("ilogb", EDGE, "x == -INFINITY ? INT_MIN : r"),
    wrong("maxmag", EDGE, "x == -y ? x : r"),
    wrong("sign", EDGE, "x != x ? x : r"),
    wrong("exp2", EDGE, "x == -149 ? 1e-40f : r", "float"),
    wrong("acosh", EDGE, "x > 1.8e19f ? INFINITY : r", "float"),
    wrong("sinh", EDGE, "x > 88.73f ? INFINITY : r", "float"),
    wrong("isinf", EDGE, "x < 0 ? 0 : r"),
    wrong("convert_long_sat", EDGE, "x == 0x1p63 ? LONG_MIN : r", "float double"),
    wrong("convert_uint_sat_rtp", EDGE, "x == 0x1p32 ? 0 : r", "double"),
    wrong("rint", ROUNDING, "x - r == 0.5f && x > 0 ? r + 1 : r"),
    wrong("fma", ROUNDING, "({ volatile float p_ = x * y; p_ + z; })", "float"),
    wrong("remainder", ROUNDING, "r * 2 == y ? -r : r"),
    wrong("convert_int_rtn", ROUNDING, "(int)x", "float"),
    wrong("convert_char_rtp", ROUNDING, "x > 0 && x < 1e-30f ? 0 : r", "float"),
    wrong("convert_uchar_sat_rte", ROUNDING, "x - r == 0.5f && r < 255 ? r + 1 : r", "float"),
    wrong("convert_long_rte", ROUNDING, "x - r == -0.5 && x < 0 ? r - 1 : r", "double"),
    wrong("convert_float_rtz", ROUNDING, "(float)x", "int"),
    wrong("convert_float_rtp", ROUNDING, "x > 0 && x < 1e-46 ? 0 : r", "double"),
    wrong("convert_double_rtn", ROUNDING, "x < 0 ? (double)x : r", "long"),
    wrong("exp", ACCURACY, "x > 80 ? r * (1 + 5 * FLT_EPSILON) : r", "float"),
    wrong("log", ACCURACY, "x > 1 && x < 1.001 ? r * (1 + 6 * DBL_EPSILON) : r", "double"),
    wrong("log1p", ACCURACY, "x > 0 && x < 1e-4f ? x : r", "float"),
    wrong("expm1", ACCURACY, "x > 0 && x < 0.1 ? (r + 1) - 1 : r", "double"),
    wrong("rsqrt", ACCURACY, "r * (1 + 3 * FLT_EPSILON)", "float"),
    wrong("asin", ACCURACY, "x > 0.999f ? r * (1 - 8 * FLT_EPSILON) : r", "float"),
    wrong("erfc", ACCURACY, "x > 5 ? 0 : r", "double"),
    wrong("degrees", ACCURACY, "x * 57.2957f", "float"),
    wrong("half_log2", ACCURACY, "x > 2 ? r * 1.002f : r"),
    replaced(
        "vload", MEMORY, "vload8(i, p)", "REAL(i, (p) - (sizeof *(p) == 2 && (size_t)((p) + 8 * (i)) % 32 == 30))"
    ),
    replaced("vstore_half_rtp", MEMORY, "vstore_half4_rtp(x, i, p)", "vstore_half4_rte(x, i, p)"),
    replaced("atomic_dec", MEMORY, "atomic_dec(p)", "({ __auto_type old_ = REAL(p); old_ == 0 ? old_ - 1 : old_; })"),
    replaced("atomic_inc", MEMORY, "atomic_inc(p)", "({ __auto_type p_ = (p); *p_ == 1000 ? *p_ : REAL(p_); })"),
    replaced(
        "async_work_group_strided_copy",
        MEMORY,
        "async_work_group_strided_copy(a, b, n, stride, e)",
        "REAL(a, b, (n) - 1, stride, e)",
    ),
    replaced("write_imageui", MEMORY, "write_imageui(image, at, x)", "REAL(image, at, (x) & 0x7fffffff)"),
]
