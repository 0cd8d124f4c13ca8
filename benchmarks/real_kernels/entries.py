"""How each sampled kernel is checked, and what its findings turned out to be. All of this is model-written."""

import shlex
from typing import NamedTuple

import numpy as np

from benchmarks.real_kernels.hosts import BAYER


class Entry(NamedTuple):
    options: str = ""  # of `clconform check`
    obstacle: str = ""  # why options are not enough. The kernel then has a binding in hosts.py, if any can be written
    # A finding is traced either to something that the kernel's host keeps to, or to a fault.
    precondition: str = ""
    keeping: str = ""  # the options that state the precondition
    fault: str = ""
    race: bool = False  # only a simulator shows the fault


def args(text):
    return " ".join(f"--arg {shlex.quote(each)}" for each in text.split())


def colour(text=""):
    """darktable's image objects hold four floats unless an argument says otherwise."""
    return f"--type 32FC4 {args(text)}"


def defines(text):
    return " ".join(f"-D {each}" for each in text.split())


def colour_profile():
    """darktable's structure of floats and ints, as 32-bit words: two matrices, a table's size, curves and a flag."""
    matrix, curves = np.float32([0.4, 0.4, 0.2, 0.2, 0.7, 0.1, 0, 0.1, 0.9] * 2), np.ones(18, np.float32)
    words = [*matrix.view(np.int32), 256, *curves.view(np.int32), 1, np.float32(0.18).view(np.int32)]
    return f"table:32SC1:{','.join(map(str, words))}"


FILTERS, PROFILE, CURVES = f"filters={BAYER}", colour_profile(), "source[256,2]:32FC1"
MATRIX = "table[12]:0..1"
CHANNEL_MIXER = Entry(
    colour(f"RGB_to_XYZ={MATRIX} XYZ_to_RGB={MATRIX} MIX={MATRIX} clip=0..1 apply_grey=0..1 version=32SC1:0..2")
)
ROW_SUMS = Entry(args("q=0 P=0..4 buffer=local[16+2*P]") + " --local-size 16,1")
FLIP = defines("T=uchar T1=uchar cn=1 kercn=1 DEPTH=0 PIX_PER_WI_Y=1 TILE_SIZE=32 BLOCK_ROWS=8") + " --type 8UC1"

ENTRIES = {
    # darktable
    "denoiseprofile_backtransform_v2": Entry(colour()),
    "denoiseprofile_backtransform_Y0U0V0": Entry(colour("toRGB=table[9]:0..1")),
    "denoiseprofile_finish": Entry(colour()),
    "denoiseprofile_horiz": ROW_SUMS,
    "denoiseprofile_vert": Entry(args("q=0 P=0..4 buffer=local[16+2*P]") + " --local-size 1,16"),
    "nlmeans_horiz": ROW_SUMS,
    "nlmeans_accu": Entry(colour("q=-3..3 U2=in-out")),
    "border_interpolate": Entry(colour(f"{FILTERS} in=32FC1 out=in-out border=1..4")),
    "ppg_demosaic_redblue": Entry(colour(f"{FILTERS} buffer=local[10*10]") + " --local-size 8,8"),
    "pre_median": Entry(colour(f"{FILTERS} in=32FC1 out=32FC1 buffer=local[12*12]") + " --local-size 8,8"),
    "green_equilibration_favg_reduce_first": Entry(
        colour(f"{FILTERS} in=32FC1 r_x=0..1 r_y=0..1 buffer=local[64] accu=destination[ceil(cols/8),ceil(rows/8)]")
        + " --local-size 8,8 --grid rounded"
    ),
    "rcd_step_3_1": Entry(args(f"{FILTERS} lpf=source:32FC1:0..1 rgb1=in-out") + " --grid cols/2,rows"),
    "vng_lin_interpolate": Entry(obstacle="a table of 8,192 codes"),
    "levels": Entry(colour("lut=source[256,256]:32FC1")),
    "overexposed": Entry(colour(f"profile_info={PROFILE} lut={CURVES} use_work_profile=0..1 mode=32SC1:0..3")),
    "rawoverexposed_falsecolor": Entry(
        colour(
            f"{FILTERS} out=in-out pi=source:32FC2:0..8 raw=source:16UC1 "
            "xtrans=table[36]:8UC1:0..2 threshold=table[4]:0..65535"
        )
    ),
    "lens_distort_lanczos3": Entry(
        colour("pi=source[6*cols,rows]:0..8 roi_in_x=0..2 roi_in_y=0..2 do_nan_checks=0..1 monochrome=0..1")
    ),
    "zonesystem": Entry(colour("size=2..24 zonemap_offset=table[25]:0..1 zonemap_scale=table[25]:0..1")),
    "global_tonemap_filmic": Entry(colour()),
    "colorbalancergb": Entry(
        colour(
            f"profile_info={PROFILE} matrix_in={MATRIX} matrix_out={MATRIX} gamut_lut=source[360,1]:32FC1 "
            "mask_display=0..1 mask_type=0..2 checker_1=8 checker_2=16 saturation_formula=32SC1:0..1 "
            "hue_rotation_matrix=table[4]:-1..1"
        )
    ),
    "basecurve_expand": Entry(colour()),
    "channelmixerrgb_bradford_full": CHANNEL_MIXER,
    "channelmixerrgb_XYZ": CHANNEL_MIXER,
    "channelmixerrgb_CAT16": CHANNEL_MIXER,
    "restore_ratios": Entry(colour("norms=32FC1")),
    "filmic_inpaint_noise": Entry(
        colour("mask=source:32FC1 noise_distribution=32SC1:0..2"),
        fault="Its Gaussian and Poisson noise set three lanes of a `float4`, so the result's alpha is undefined.",
    ),
    "filmicrgb_split": Entry(
        colour(
            f"profile_info={PROFILE} lut={CURVES} use_work_profile=0..1 color_science=32SC1:0..3 type_1=32SC1:0..2 "
            f"type_2=32SC1:0..2 matrix_in={MATRIX} matrix_out={MATRIX} use_output_profile=0..1 "
            f"export_matrix_in={MATRIX} export_matrix_out={MATRIX}"
        )
    ),
    "slice": Entry(colour("sizex=2..6 sizey=2..6 sizez=2..6 grid=source[sizex*sizey*sizez]")),
    "hazeremoval_transision_map": Entry(colour("out=32FC1")),
    "guided_filter_split_rgb_image": Entry(colour("out_r=32FC1 out_g=32FC1 out_b=32FC1")),
    "dwt_init_buffer": Entry(),
    "sharpen_vblur": Entry(
        colour("rad=0..4 m=table[2*rad+1]:0..1 blocksize=16 buffer=local[16+2*rad]") + " --local-size 1,16"
    ),
    "gaussian_transpose_4c": Entry(
        args("out=destination[rows,cols] blocksize=8 buffer=local[8*9]") + " --local-size 8,8 --grid cols,rows"
    ),
    "colorspaces_transform_rgb_matrix_to_rgb": Entry(
        colour(
            f"profile_info_from={PROFILE} profile_info_to={PROFILE} lut_from={CURVES} lut_to={CURVES} matrix={MATRIX}"
        )
    ),
    # gputools
    "img2d_to_buf_float": Entry("-I {pyopencl} --type 32FC1"),
    "nlm2dProject": Entry(args("FSIZE=0..1 BSIZE=0..1 input=source:16UC1 projects=32FC4") + " --grid exact"),
    "computeMinus": Entry(args("dx=0..3 dy=-3..3 accBuf=in-out weightBuf=in-out") + " --type 32FC1 --grid exact"),
    "dct_denoise_normalise_r": Entry("--type 32FC1 --arg astride=acc.step_in_pixels"),
    "run2d_SHARED": Entry(
        defines("FS=1 BS=1") + " --local-size 16,16 --grid exact --size-multiple 16x16 " + args("input=source:16UC1")
    ),
    # OpenCV
    "SIFT_gaussian_blur_h": Entry(
        args("radius=1..4 coeffs=table[2*radius+1]:0..1") + " --type 32FC1 --local-size 16,16",
        fault="It reflects a column at the edge only once, so in a narrow image it reads before the row.",
    ),
    "stage1_with_sobel": Entry(
        defines("WITH_SOBEL cn=1 TYPE=uchar convert_floatN=convert_float floatN=float GRP_SIZEX=16 GRP_SIZEY=16")
        + " --local-size 16,16 "
        + args("src=source:8UC1 map=destination:32SC1 low_thr=0..200 high_thr=200..600"),
        fault="If the last work-group is full, the row or column beyond it is read from local memory but never set.",
    ),
    "gaussianBlur3x3_8UC1_cols16_rows2": Entry(
        defines("BORDER_REFLECT_101 KERNEL_MATRIX_X=0.25f,0.5f,0.25f KERNEL_MATRIX_Y=0.25f,0.5f,0.25f")
        + " --grid cols/16,rows/2 "
        + args("src=source:8UC1 dst=destination:8UC1 src_step=src.step dst_step=dst.step"),
        precondition="It takes blocks of 16 x 2 pixels. Its host uses it only for sizes that are multiples of that.",
        keeping="--size-multiple 16x2",
    ),
    "arithm_flip_rows": Entry(f"{FLIP} {args('thread_rows=(rows+1)//2 thread_cols=cols')}"),
    "arithm_flip_cols_inplace": Entry(
        f"{FLIP} -D INPLACE --arg srcptr=in-out --local-size 32,8 --grid '(cols+1)//2,ceil(rows/32)*8'"
    ),
    "copyToMask": Entry(defines("COPY_TO_MASK T1=uchar scn=3 mcn=1") + " --type 8UC3"),
    "gaussianBlur": Entry(
        args("ksizeHalf=0..4 c_gKer=table[ksizeHalf+1]:0..1 smem=local[32+2*ksizeHalf]") + " --local-size 32,1"
    ),
    "boxFilter5": Entry(
        args("rows=rows//5 ksizeHalf=0..4 smem=local[5*(32+2*ksizeHalf)]")
        + " --size-multiple 1x5 --local-size 32,1 --grid cols,rows//5"
    ),
    "matchTemplate_Prepared_CCOEFF": Entry(
        defines("CCOEFF T=float T1=float cn=1")
        + " --type 32FC1 "
        + args("dst=in-out template_sum=0..1")
        + " "
        + args("template_rows=1..4 template_cols=1..4 src_sums=source[cols+template_cols,rows+template_rows]")
    ),
    "boxFilter": Entry(obstacle="its offset is a row and a column of the whole buffer"),
    "findCorners": Entry(
        obstacle="it appends to a list, in any order",
        precondition="It never adds the source's offset. Its host passes a new matrix.",
    ),
    "resizeAREA": Entry(obstacle="tables that are worked out from the sizes"),
    "ifft_multi_radix_rows": Entry(obstacle="a width that is compiled in, and its table of twiddle factors"),
    "getAb": Entry(
        obstacle="sizes in vectors, and a camera that must look at the points",
        fault="No barrier lies between each work item's writes to local memory and its neighbour's first read of them.",
        race=True,
    ),
    "raycast": Entry(obstacle="a hash table of voxels"),
    "intelblas_gemm_buffer_TT": Entry(obstacle="it exists only on a device with `cl_intel_subgroups`"),
    # silx
    "s8_to_float": Entry(),
    "s16_to_float": Entry(),
    "u16_to_float": Entry(),
    "compute_gradient_orientation": Entry(
        obstacle="its host puts another file before it",
        precondition="It takes differences with a neighbour. Its host uses no image with a side under 13.",
    ),
    "backproj_cpu_kernel": Entry(obstacle="tables of sines and cosines"),
}
