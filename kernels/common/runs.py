"""Shares an image's pixels out among work-groups, in runs that follow one another."""

from math import prod
from typing import NamedTuple

from clconform.harness.api import Case

MOST_GROUPS = 150  # more than a work-group has items, so that those which merge the groups' results must loop
_LEAST_PER_ITEM = 2
_MOST_ITEMS = 64  # the kernels have local memory for so many


class Shares(NamedTuple):
    groups: int
    items: int  # in each work-group
    pixels: int  # for each work-group but the last


def group_items(case: Case) -> int:
    return min(prod(case.work_group), _MOST_ITEMS)


def shared_out(pixels: int, case: Case) -> Shares:
    items = group_items(case)
    share = max(items * _LEAST_PER_ITEM, -(-pixels // MOST_GROUPS))
    return Shares(-(-pixels // share), items, share)
