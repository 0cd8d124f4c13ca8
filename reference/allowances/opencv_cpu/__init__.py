"""Where CPU OpenCV is known to depart from the model. The first allowance that fits an element counts it."""

from clconform.reference.allowances.allowance import Allowance, Gap
from clconform.reference.allowances.opencv_cpu.exponentials import EXPONENTIALS, POW_GAPS
from clconform.reference.allowances.opencv_cpu.integers import INTEGERS
from clconform.reference.allowances.opencv_cpu.polar import POLAR
from clconform.reference.allowances.opencv_cpu.precision import PRECISION
from clconform.reference.allowances.opencv_cpu.scalars import SCALARS
from clconform.reference.catalogue import gathered
from clconform.reference.catalogue.maths import PATCH_NANS

CPU_ALLOWANCES: list[Allowance] = [*SCALARS, *PRECISION, *INTEGERS, *EXPONENTIALS, *POLAR, *gathered("CPU_ALLOWANCES")]
CPU_GAPS: list[Gap] = [
    *POW_GAPS,
    *gathered("CPU_GAPS"),
    Gap(
        name="patch-nans-64f",
        reason="patchNaNs refuses 64F images.",
        operations=(PATCH_NANS,),
        depths=("64F",),
        versions=("4.14",),
        applies=lambda signature, params: True,
    ),
]
