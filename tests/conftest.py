"""Settings for every process that the tests start."""

import os

# PoCL would compile each kernel again for each work-group shape, which takes half the time of a small run.
os.environ.setdefault("POCL_WORK_GROUP_SPECIALIZATION", "0")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command line sets it, before NumPy is imported
