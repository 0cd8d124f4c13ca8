// Converts one pixel to HSV or back, in floats. TURN is the hue of a whole turn, and FULL the greatest saturation.

OUT_OF_LINE void BODY(global uchar **row, constant uchar *params, int x)
{
    float3 pixel = convert_float3(vload3(0, (global const T *)row[0] + x * CN));

#ifdef TO_HSV
    float blue = pixel.x, green = pixel.y, red = pixel.z;
    float value = fmax(fmax(blue, green), red), chroma = value - fmin(fmin(blue, green), red);
    float start = value == red ? 0 : value == green ? TURN / 3 : 2 * TURN / 3;
    float ahead = value == red ? green - blue : value == green ? blue - red : red - green;
    float hue = chroma > 0 ? fma(ahead / chroma, TURN / 6, start) : 0;
    float3 result = (float3)(hue < 0 ? hue + TURN : hue, value > 0 ? chroma / value * FULL : 0, value);
#else
    // Each channel is missing most at 2, and not at all from 4 to 6.
    float3 sixths = fmod(pixel.x / (TURN / 6) + (float3)(1, 3, 5), 6.0f);
    float3 result = pixel.z - pixel.z * (pixel.y / FULL) * clamp(fmin(sixths, 4 - sixths), 0.0f, 1.0f);
#endif
    vstore3(TO_DST(result), x, (global T *)row[1]);
}
