"""What a device says about its own arithmetic, and the error bounds that follow."""

from dataclasses import dataclass

import numpy as np

from clconform.reference.depths import DType

# In ULP, from "Relative Error as ULPs" in the OpenCL C specification. 0 means correctly rounded.
# Columns: float, float in the embedded profile, double.
_ULP_BOUNDS = {
    "divide": (2.5, 3, 0),
    "sqrt": (3, 4, 0),
    "exp": (3, 4, 3),
    "log": (3, 4, 3),
    "pow": (16, 16, 16),
    "hypot": (4, 4, 4),
    "sin": (4, 4, 4),
    "cos": (4, 4, 4),
    "atan2": (6, 6, 6),
}


@dataclass(frozen=True)
class Traits:
    """Claims about arithmetic. None of them loosens the rules for doubles."""

    denormals: bool = True  # CL_FP_DENORM
    round_to_nearest: bool = True  # CL_FP_ROUND_TO_NEAREST; an embedded device may round to zero
    inf_nan: bool = True  # CL_FP_INF_NAN; an embedded device may lack it
    embedded: bool = False
    nan_to_zero: bool = False  # from OpenCL 3.1, a saturating conversion must turn NaN into 0

    def flushes(self, dtype: DType) -> bool:
        if dtype == np.float16:  # the embedded profile lets vload_half and vstore_half flush
            return self.embedded
        return not self.denormals and dtype == np.float32

    def lacks_inf_nan(self, dtype: DType) -> bool:
        return not self.inf_nan and dtype == np.float32

    def ulps(self, function: str, dtype: DType) -> float:
        return _ULP_BOUNDS[function][2 if dtype == np.float64 else self.embedded]


IEEE = Traits()
