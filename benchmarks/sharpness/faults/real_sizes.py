"""Faults that need real image sizes, other work-groups or a close watch on memory, written and labelled by a model."""

from benchmarks.sharpness.faults.seeding import seeded
from benchmarks.sharpness.specimen import Kind

_STORE = "for (int c = 0;"
_READ_PAST = "(void)((volatile global const uchar *)p)[cn];"
_UNSET = "local uchar unset[64]; "

FAULTS = [
    *seeded(
        Kind.REAL_SIZE,
        ("transpose_diagonal", "wraps at 32 tiles", "% count", "% min(count, 32)"),
        (
            "transpose_diagonal",
            "large counts taken for powers of two",
            "% count",
            "% (count < 9 ? count : 1 << 31 - clz(count))",
        ),
        ("transpose_diagonal", "tile row in 7 bits", "top = down * 8", "top = (down & 127) * 8"),
        ("add_plain", "path for large squares", "y * b_step", "(rows == cols && rows > 40 ? y / 2 : y) * b_step"),
        ("add_plain", "path for whole tiles of 64", _STORE, "for (int c = (rows | cols) % 64 == 0;"),
        (
            "add_plain",
            "one past whole tiles each way",
            _STORE,
            "for (int c = rows % 32 == 1 && cols % 32 == 1 && min(x, y) > 31;",
        ),
        ("add_plain", "path for 1080p", _STORE, "for (int c = rows == 1080 && cols == 1920;"),
        ("add_plain", "many tiles each way", _STORE, "for (int c = x > 600 && y > 600;"),
    ),
    *seeded(
        Kind.NARROW_INDEX,
        ("add_vector_tail", "element index in 23 bits", "x >= cols ||", "y * cols + x >= 1 << 23 || x >= cols ||"),
        ("add_plain", "row in 18 bits", "y * a_step", "(y & 0x3FFFF) * a_step"),
        ("add_plain", "column in 18 bits", "a_offset) + x * cn", "a_offset) + (x & 0x3FFFF) * cn"),
    ),
    *seeded(
        Kind.WORK_GROUP,
        ("add_plain", "width taken for 16", "get_global_id(0)", "get_group_id(0) * 16 + get_local_id(0)"),
        ("add_plain", "height taken for 4", "get_global_id(1)", "get_group_id(1) * 4 + get_local_id(1)"),
        (
            "add_plain",
            "local id in 5 bits",
            "get_global_id(0)",
            "get_group_id(0) * get_local_size(0) + (get_local_id(0) & 31)",
        ),
        (
            "add_plain",
            "width taken for a power of two",
            "get_global_id(0)",
            "get_group_id(0) * get_local_size(0) | get_local_id(0)",
        ),
    ),
    *seeded(
        Kind.STRAY_READ,
        ("add_plain", "past the end of wide images", _STORE, f"if (cols > 1000) {_READ_PAST} {_STORE}"),
        (
            "add_plain",
            "before the start of tall images",
            _STORE,
            f"if (rows > 1000) {_READ_PAST.replace('cn', '-1')} {_STORE}",
        ),
    ),
    *seeded(
        Kind.UNSET_MEMORY,
        (
            "add_plain",
            "local memory taken for zeros",
            "out[c] = add_sat(p[c], q[c]);",
            "out[c] = add_sat(p[c], q[c]); "
            + _UNSET
            + "if (cols == 99999) unset[y % 64] = 1; out[0] ^= unset[x % 64];",
        ),
    ),
    *seeded(
        Kind.RACE,
        (
            "add_plain",
            "behind 300 lines of printf",
            _STORE,
            'if (x + y == 0) for (int i = 0; i < 300; i++) printf("%d\\n", i); '
            "if (x == 1) (void)((volatile global T1 *)out)[-1]; " + _STORE,
        ),
    ),
]
