// Each work-group counts a run of `share` pixels. With `wants_own` it counts in local memory if the bins
// fit there, and then adds its counts to the destination, which the host has cleared.

#define LOCAL_BINS 256
#define IMAGE(name) global uchar *name, int name##_step, int name##_offset
#define CALL(body) body(a + a_offset, a_step, mask + mask_offset, mask_step, own, totals, own_bins > 0, cols, \
                        first + item, end, items, channel, bins, low, high, scale)

kernel void histogram(int slot, IMAGE(a), IMAGE(mask), IMAGE(dst), int cols, int count, int share, int wants_own,
                      int channel, int bins, float low, float high, float scale)
{
    local int own[LOCAL_BINS];
    global int *totals = (global int *)(dst + dst_offset);
    int item = get_local_id(0), items = get_local_size(0);
    int first = get_group_id(0) * share, end = first + min(share, count - first);
    int own_bins = wants_own && bins <= LOCAL_BINS ? bins : 0;

    for (int bin = item; bin < own_bins; bin += items)
        own[bin] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    DISPATCH
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int bin = item; bin < own_bins; bin += items)
        if (own[bin])
            atomic_add(totals + bin, own[bin]);
}
