"""Fragments from known sources: the "a priori" ones of Laidler, Cooke and Lawrence (2007)."""

from glimpsekit.auditory import ratemap
from glimpsekit.errors import InputError
from glimpsekit.fragments.grouping import label_sides
from glimpsekit.fragments.regions import Fragments
from glimpsekit.scenes import Scene


def oracle_fragments(scene: Scene) -> Fragments:
    """The 4-connected regions in which one source exceeds the other, laid out as `glimpses` is.

    Nothing in the result tells which source a fragment came from.
    """
    if not isinstance(scene, Scene):
        raise InputError(f"the scene is of type {type(scene).__name__}; give mix(speech, noise)")
    target = ratemap(scene.target.mono("the scene"))
    masker = ratemap(scene.masker)
    labels = label_sides(target.db > masker.db, target.db < masker.db)
    return Fragments(labels, target.centres_hz, target.hop_s)
