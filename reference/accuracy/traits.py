"""What a device says about its own arithmetic, and the error bounds that follow."""

from dataclasses import dataclass

import numpy as np

from clconform.reference.builtins.bounds import BOUNDS
from clconform.reference.depths import DType


@dataclass(frozen=True)
class Traits:
    """Claims about arithmetic. No claim loosens the rules for doubles."""

    denormals: bool = True  # CL_FP_DENORM
    round_to_nearest: bool = True  # CL_FP_ROUND_TO_NEAREST; an embedded device may round to zero
    inf_nan: bool = True  # CL_FP_INF_NAN; an embedded device may lack it
    embedded: bool = False
    nan_to_zero: bool = False  # from OpenCL 3.1, a saturating conversion must turn NaN into 0
    double_denormals: bool = True  # every device must keep them; this is unset only to try a diagnosis

    def flushes(self, dtype: DType) -> bool:
        if dtype == np.float16:  # the embedded profile lets vload_half and vstore_half flush
            return self.embedded
        return not (self.denormals if dtype == np.float32 else self.double_denormals or dtype != np.float64)

    def lacks_inf_nan(self, dtype: DType) -> bool:
        return not self.inf_nan and dtype == np.float32

    def ulps(self, function: str, dtype: DType) -> float:
        return BOUNDS[function].of(dtype, self.embedded)


IEEE = Traits()
