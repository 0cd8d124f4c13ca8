"""What a host program would do for each sampled kernel that options cannot describe. These are model-written."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from clconform.harness.api import (
    NO_REFERENCE,
    Binding,
    Int,
    Launch,
    Local,
    Operand,
    Operation,
    PixelType,
    Program,
    Role,
    Signature,
    Table,
    Values,
    vector,
    with_margin,
)

f32, UNIT = np.float32, Values(0, 1)
IDENTITY = vector(np.eye(4).ravel(), f32)


@dataclass(frozen=True)
class Host:
    operands: Sequence[Operand]  # each with its `type`
    launch: Callable
    defines: str = ""
    params: Sequence = ()
    before: str = ""  # a file beside the kernel's, which the real host puts before it
    helpers: str = ""  # more kernels, for work that the real host does itself
    binding: dict = field(default_factory=dict)
    keeping: dict = field(default_factory=dict)  # more arguments of the binding, which state a precondition

    def program(self, file, entry):
        program = Program.from_file(file, [f"-D{each}" for each in self.defines.split()], entry)
        before = Path(file).with_name(self.before).read_text() if self.before else ""
        return replace(program, source=f"{before}\n{program.source}\n{self.helpers}")

    def bind(self, path, entry, original, keep):
        """With no `original` file to compare with, there is no reference."""

        def types(*roles):
            return tuple(PixelType.parse(each.type) for each in self.operands if each.role in roles)

        def binding(file, against):
            program = self.program(file, entry)
            return Binding(operation, lambda variant: program, self.launch, against=against, **fields)

        fields = self.binding | (self.keeping if keep else {})
        signature = Signature(types(Role.IN), types(Role.OUT, Role.IN_OUT))
        operation = Operation(
            name=entry.lower(), model=None, signatures=[signature], operands=self.operands, params=self.params
        )
        return binding(path, binding(original, NO_REFERENCE) if original else NO_REFERENCE)


def source(name, type, values=UNIT, **fields):
    return Operand(name, values=values, type=type, **fields)


def destination(name, type, role=Role.OUT, **fields):
    return Operand(name, role, type=type, **fields)


def table(values, dtype):
    return Table(np.asarray(values, dtype).tobytes())


def groups(extent, side):
    return -(-extent // side)


def grid(image):
    return image.cols, image.rows


# OpenCV


def launch_box_filter(case):
    src, dst = case.images
    top, left = src.offset // src.step, src.offset % src.step
    arguments = [src.buffer, src.step, left, top, left + src.cols, top + src.rows, dst, dst.rows, dst.cols, f32(1 / 9)]
    return Launch(arguments, (groups(dst.cols, 30) * 32, groups(dst.rows, 8)), (32, 1))


BOX_FILTER = Host(
    [source("src", "8UC1", None), destination("dst", "8UC1")],
    launch_box_filter,
    "LOCAL_SIZE_X=32 BLOCK_SIZE_Y=8 ST=uchar DT=uchar WT=float convertToDT=convert_uchar_sat_rte cn=1 NORMALIZE "
    "convertToWT=convert_float ANCHOR_X=1 ANCHOR_Y=1 KERNEL_SIZE_X=3 KERNEL_SIZE_Y=3 "
    "BORDER_REFLECT_101 BORDER_ISOLATED",
    binding={"align": "matrix"},
)


def area_tables(extent):
    """For 3 pixels that become 2: where each result's weights start, then their pixels and the weights themselves."""
    pixels = (np.arange(extent // 2)[:, None] * 3 + [0, 1, 1, 2]).ravel()
    weights = np.resize([2 / 3, 1 / 3, 1 / 3, 2 / 3], len(pixels))
    return np.arange(extent + 1) * 2, np.resize(pixels, 3 * extent), np.resize(weights, 3 * extent)


def launch_resize_area(case):
    src, dst = case.images
    starts, pixels, weights = map(np.concatenate, zip(area_tables(dst.cols), area_tables(dst.rows), strict=True))
    tables = table(starts, np.int32), table(pixels, np.int32), table(weights, f32)
    return Launch([src, src.rows, src.cols, dst, dst.rows, dst.cols, f32(1.5), f32(1.5), *tables], grid(dst))


RESIZE_AREA = Host(
    [
        source("src", "8UC1", None, size=lambda rows, cols, _: (rows * 3 // 2, cols * 3 // 2)),
        destination("dst", "8UC1"),
    ],
    launch_resize_area,
    "INTER_AREA T=uchar T1=uchar CN=1 WTV=float CONVERT_TO_WTV=convert_float CONVERT_TO_T=convert_uchar_sat_rte",
    binding={"size_multiple": (2, 2)},
)

# Corners are listed in whatever order the work items arrive, so the list is drawn as an image to be compared.
CORNER_HELPERS = """
kernel void clear_corners(global int *list, global float *drawn)
{
    drawn[get_global_id(0)] = 0;
    if (get_global_id(0) == 0)
        list[0] = 0;
}

kernel void draw_corners(global const int2 *list, global float *drawn, int cols)
{
    if (get_global_id(0) >= list[0].x)
        return;
    int2 corner = list[1 + get_global_id(0)];
    drawn[((corner.y & 0xFFFF) - 1) * cols + (corner.y >> 16) - 1] = as_float(corner.x);
}
"""


def launch_find_corners(case):
    eig, drawn, corners = case.images
    count = drawn.rows * drawn.cols
    yield Launch([corners, drawn], (count,), "exact", "clear_corners")
    yield Launch(
        [eig.buffer, eig.step, eig.offset, corners, drawn.rows, drawn.cols, table([0.25], f32), count], grid(drawn)
    )
    yield Launch([corners, drawn, drawn.cols], (count,), entry="draw_corners")


def within_16_bits(rows, cols, params):
    """A corner's place is stored in 16 bits each way."""
    return min(rows, 2**15 - 2), min(cols, 2**15 - 2)


FIND_CORNERS = Host(
    [
        source("eig", "32FC1", size=lambda *case: with_margin(1)(*within_16_bits(*case), {})),
        destination("drawn", "32FC1", size=within_16_bits),
        destination("corners", "32SC2", Role.SCRATCH, size=lambda rows, cols, _: (1, rows * cols + 1)),
    ],
    launch_find_corners,
    "OP_FIND_CORNERS",
    helpers=CORNER_HELPERS,
    binding={"storage": {"drawn": "packed", "corners": "packed"}},
    keeping={"storage": {"eig": "pitched", "drawn": "packed", "corners": "packed"}},
)


def launch_ifft(case):
    src, dst = case.images
    turns = np.concatenate([np.zeros(3), np.outer([1, 2, 3], range(4)).ravel() / 16])
    twiddles = table(np.exp(-2j * np.pi * turns), np.complex64)
    return Launch([src, src.rows, 16, dst, dst.rows, 16, twiddles, 15 * 8, 0, 4, dst.rows], (4, dst.rows), (4, 1))


def sixteen_columns(rows, cols, params):
    """The length of a transform is fixed when it is compiled."""
    return rows, 16


IFFT = Host(
    [source("src", "32FC2", size=sixteen_columns), destination("dst", "32FC2", size=sixteen_columns)],
    launch_ifft,
    "LOCAL_SIZE=16 kercn=4 FT=float CT=float2 COMPLEX_INPUT COMPLEX_OUTPUT IS_1D EVEN DFT_SCALE "
    "RADIX_PROCESS=fft_radix4(smem,twiddles,ind,1,4);fft_radix4(smem,twiddles+3,ind,4,4);",
)


def launch_get_ab(case):
    old_points, old_normals, points, normals, sums = case.images
    size = vector(grid(points), np.int32)
    camera = IDENTITY, vector(grid(points), f32), vector([0, 0], f32)
    arguments = [old_points, old_normals, size, points, normals, size, *camera, f32(0.5), f32(0.2)]
    return Launch([*arguments, Local(8 * 8 * 27 * 4), sums], grid(points), (8, 8))


GET_AB = Host(
    [
        *(source(name, "32FC4") for name in ("old_points", "old_normals", "points", "normals")),
        destination("sums", "32FC1", size=lambda rows, cols, _: (groups(rows, 8), 27 * groups(cols, 8))),
    ],
    launch_get_ab,
)


def launch_raycast(case):
    """Every hash leads to one list, which holds a single unit of 8 x 8 x 8 voxels at the origin."""
    voxels, points, normals = case.images
    hashes, units = table(np.zeros(32768), np.int32), table([0, 0, 0, -1], np.int32)
    frame = [points, normals, vector(grid(points), np.int32), voxels, voxels.step, 0, 1, 512, IDENTITY, IDENTITY]
    camera = [f32(1), vector([1 / points.cols, 1 / points.rows], f32), vector([0, 0], f32)]
    box = [vector([0], f32, 4), vector([1, 1, 1], f32, 4)]
    volume = [f32(0.125), f32(0.125), f32(8), f32(1), f32(0.25), 3, vector([64, 8, 1, 0], np.int32)]
    return Launch([hashes, units, *frame, *camera, *box, *volume], grid(points))


RAYCAST = Host(
    [
        source("voxels", "8SC2", None, size=lambda *case: (1, 512)),
        destination("points", "32FC4"),
        destination("normals", "32FC4"),
    ],
    launch_raycast,
    binding={"storage": {"voxels": "packed"}},
)


# silx


def launch_backprojection(case):
    sinogram, picture = case.images
    angles, axis = np.linspace(0, np.pi, sinogram.rows, endpoint=False), (sinogram.cols - 1) / 2
    tables = [table(each, f32) for each in (np.cos(angles), np.sin(angles), np.full(sinogram.rows, axis))]
    arguments = [
        sinogram.rows,
        sinogram.cols,
        f32(axis),
        picture,
        sinogram,
        f32(0),
        f32(0),
        *tables,
        Local(3 * 256 * 4),
    ]
    return Launch(arguments, (picture.cols // 2, picture.rows // 2), (16, 16))


BACKPROJECTION = Host(
    [
        source("sinogram", "32FC1", size=lambda rows, cols, params: (params["projections"], cols)),
        destination("picture", "32FC1", size=lambda rows, cols, _: (32 * groups(rows, 32), 32 * groups(cols, 32))),
    ],
    launch_backprojection,
    params=[Int("projections", edges=(1, 2, 5))],
    binding={"storage": "packed"},
)


def launch_gradient(case):
    return Launch([*case.images, *grid(case.src)], grid(case.src))


GRADIENT = Host(
    [source("grey", "32FC1"), destination("size", "32FC1"), destination("angle", "32FC1")],
    launch_gradient,
    before="sift.cl",
    binding={"storage": "packed"},
    keeping={"least_size": (2, 2)},
)


# darktable

BAYER = 0x94949494  # red, green; green, blue


def bayer_neighbours():
    """For each place in the pattern: the neighbours of other colours, the sum of each colour's weights, and its own."""
    codes = np.zeros((16, 16, 32), np.int32)
    for row, col in np.ndindex(16, 16):
        colour = {(y, x): (0, 1, 3, 2)[(row + y) % 2 * 2 + (col + x) % 2] for y in (-1, 0, 1) for x in (-1, 0, 1)}
        own = colour.pop((0, 0))
        around = [(y << 16 | x & 0xFFFF, 1 << (y == 0) + (x == 0), each) for (y, x), each in colour.items()]
        totals = [(each, sum(weight for _, weight, c in around if c == each)) for each in range(4) if each != own]
        codes[row, col] = [len(around), *np.ravel(around), *np.ravel(totals), own]
    return table(codes, np.int32)


NEIGHBOURS = bayer_neighbours()


def launch_vng(case):
    raw, colours = case.images
    return Launch([raw, colours, *grid(raw), np.uint32(BAYER), NEIGHBOURS, Local(10 * 10 * 4)], grid(raw), (8, 8))


# The kernel leaves the outermost pixels to another, so the destination's first value counts.
VNG = Host(
    [source("raw", "32FC1"), destination("colours", "32FC4", Role.IN_OUT, values=UNIT)],
    launch_vng,
    binding={"storage": "image"},
)

HOSTS = {
    "boxFilter": BOX_FILTER,
    "resizeAREA": RESIZE_AREA,
    "findCorners": FIND_CORNERS,
    "ifft_multi_radix_rows": IFFT,
    "getAb": GET_AB,
    "raycast": RAYCAST,
    "backproj_cpu_kernel": BACKPROJECTION,
    "compute_gradient_orientation": GRADIENT,
    "vng_lin_interpolate": VNG,
}
