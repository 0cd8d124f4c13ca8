// What the filter kernels share: their arguments, and borders.
#pragma once
#include "images.h"
// The ROI has `above`, `below`, `left` and `right` more pixels of its parent to read. They are 0 if it is isolated.
#define FILTER_ARGUMENTS                                                                      \
    SOURCE(a), DESTINATION(dst), int rows, int cols, int above, int below, int left, int right, \
    int window_rows, int window_cols, int anchor_row, int anchor_col, constant float *weights, float delta
#define REPLICATED(i, before, length, after) clamp(i, -(before), (length) + (after) - 1)
#define REFLECTED(i, before, length, after) (reflected101((i) + (before), (before) + (length) + (after)) - (before))

int reflected101(int i, int length)
{
    if (i >= 0 && i < length) return i;
    if (length == 1) return 0;
    while (i < 0 || i >= length) i = i < 0 ? -i : 2 * length - 2 - i;
    return i;
}
