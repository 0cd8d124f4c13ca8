// One item walks through the floats, starting from the first pixel's value.
#include "images.h"
kernel void extremes(SOURCE(a), DESTINATION(values), DESTINATION(places), int rows, int cols)
{
    float least = *ROW(float, a, 0), greatest = least;
    int4 at = 0;
    for (int y = 0; y < rows; y++)
        for (int x = 0; x < cols; x++) {
            float value = ROW(float, a, y)[x];
            if (value < least) { least = value; at.lo = (int2)(x, y); }
            if (value > greatest) { greatest = value; at.hi = (int2)(x, y); }
        }
    vstore2((float2)(least, greatest), 0, ROW(float, values, 0));
    vstore4(at, 0, ROW(int, places, 0));
}
