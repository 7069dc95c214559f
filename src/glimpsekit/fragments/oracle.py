"""Fragments from known sources: the "a priori" ones of Laidler, Cooke and Lawrence (2007)."""

import numpy as np

from glimpsekit.auditory import label_regions, ratemap
from glimpsekit.errors import InputError
from glimpsekit.fragments.regions import Fragments
from glimpsekit.scenes import Scene


def oracle_fragments(scene: Scene) -> Fragments:
    """The 4-connected regions in which one source exceeds the other, laid out as `glimpses` is.

    Nothing in the result tells which source a fragment came from.
    """
    if not isinstance(scene, Scene):
        raise InputError(f"the scene is a {type(scene).__name__}; give mix(speech, noise, ...)")
    target = ratemap(scene.target.mono("the scene"))
    masker = ratemap(scene.masker)
    above, count = label_regions(target.db > masker.db)
    below, _ = label_regions(target.db < masker.db)
    return Fragments(np.where(below > 0, below + count, above), target.centres_hz, target.hop_s)
