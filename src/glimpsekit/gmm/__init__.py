"""Gaussian mixtures on plain (observations, features) arrays: densities, EM and model selection."""

from glimpsekit.gmm.em import fit
from glimpsekit.gmm.mixture import Mixture
from glimpsekit.gmm.selection import Selection, select_components

__all__ = ["Mixture", "Selection", "fit", "select_components"]
