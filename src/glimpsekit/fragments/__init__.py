"""Regions of cells that each belong to one source: known from a scene, or grouped blind."""

from glimpsekit.fragments.grouping import GROUPINGS, group_fragments
from glimpsekit.fragments.oracle import oracle_fragments
from glimpsekit.fragments.regions import Fragments

__all__ = ["GROUPINGS", "Fragments", "group_fragments", "oracle_fragments"]
