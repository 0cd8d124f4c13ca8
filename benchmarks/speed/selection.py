"""The tests on which harnesses and versions are compared."""

OPS = ["add", "add_masked", "subtract_scalar", "bitwise_xor", "compare_gt", "multiply", "add_weighted"]
# 16F is left out, since older versions lack it and cv2 is no reference for it.
TYPES = [f"{depth}C{count}" for depth in ("8U", "8S", "16U", "16S", "32S", "32F", "64F") for count in (1, 2, 3, 4)]
SELECTION = ["--profile", "standard", "--op", ",".join(OPS), "--type", ",".join(TYPES)]
CASES = 20
