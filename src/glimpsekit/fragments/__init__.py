"""Regions of cells that each belong to one source: known from a scene, or grouped blind."""

from glimpsekit.fragments.oracle import oracle_fragments
from glimpsekit.fragments.regions import Fragments

__all__ = ["Fragments", "oracle_fragments"]
