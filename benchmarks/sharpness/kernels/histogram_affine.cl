// The bin is value * scale + shift, and its range is tested afterwards. Each item counts straight into the result.
#include "images.h"
kernel void histogram(SOURCE(a), DESTINATION(dst), int rows, int cols, int channel, int bins, float low, float scale)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= cols || y >= rows) return;
    float place = floor(ROW(float, a, y)[2 * x + channel] * scale - low * scale);
    if (place >= 0 && place < bins) atomic_inc(ROW(int, dst, 0) + (int)place);
}
