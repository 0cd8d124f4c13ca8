"""Takes each planned test on a device to its result, records the results, and replays saved cases."""
