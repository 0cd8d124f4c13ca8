// Finds the median one bit at a time, by counting the pixels that reach a guess.
#include "window.h"
kernel void median(FILTER_ARGUMENTS)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= cols || y >= rows) return;
    int found = 0, reach = window_rows / 2;
    for (int bit = 128; bit; bit >>= 1) {
        int count = 0;
        for (int j = -reach; j <= reach; j++)
            for (int i = -reach; i <= reach; i++)
                count += ROW(uchar, a, clamp(y + j, 0, rows - 1))[clamp(x + i, 0, cols - 1)] >= (found | bit);
        if (count > window_rows * window_cols / 2) found |= bit;
    }
    ROW(uchar, dst, y)[x] = found;
}
