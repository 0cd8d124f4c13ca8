// A tree reduction. In the first launch each work-group reduces a run of `share` of the `count` pixels.
// In the second, one work-group reduces the first's `count` partial results.

#define MOST_ITEMS 64
#define IMAGE(name) global uchar *name, int name##_step, int name##_offset

kernel void reduce(int slot, IMAGE(a), IMAGE(mask), IMAGE(dst), IMAGE(places), global uchar *partials,
                   int cols, int count, int share, int is_second)
{
    local int4 states[MOST_ITEMS][2];  // room for any variant's state
    int item = get_local_id(0), items = get_local_size(0), group = get_group_id(0);
    int first = group * share, end = first + min(share, count - first);

#define CALL(body) body##_gather(states[item], a + a_offset, a_step, mask + mask_offset, mask_step, partials, \
                                 is_second ? 0 : cols, first + item, end, items)
    DISPATCH
#undef CALL

    // The upper half is folded onto the lower. The number of items need not be a power of two.
    for (int live = items; live > 1; live = (live + 1) / 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int other = item + (live + 1) / 2;
        if (other < live) {
#define CALL(body) body##_merge(states[item], states[other])
            DISPATCH
#undef CALL
        }
    }

    if (item == 0) {
#define CALL(body) body##_store(states[0], dst + dst_offset, places + places_offset, partials, is_second ? -1 : group, cols)
        DISPATCH
#undef CALL
    }
}
