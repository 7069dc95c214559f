"""The ways of telling a decoder which cells to believe, each under the name that commands take."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import glimpsekit as gk
from glimpsekit.audio import Sound
from glimpsekit.auditory import CellMap
from glimpsekit.errors import InputError
from glimpsekit.fragments import GROUPINGS, Fragments, group_fragments
from glimpsekit.scenes import Scene
from glimpsekit.storage import PathLike, fingerprint

KNOWING = ("oracle", "ideal")
"""Methods that need the target and the masker apart."""
BLIND = ("flat", "likelihood", "patches", "detector")
"""Methods that have the mixture alone. Each may name its grouping, as in "detector:cells"."""


@dataclass(frozen=True)
class Methods:
    """Method `names`, and the model files that they draw on.

    none: no mask. ideal: the true mask. oracle: true fragments, unlabelled. flat: blind, with every
    cell at one half. likelihood, patches: blind, from the log likelihoods of `patch_model`, or from
    their ratios if it has those. detector: blind, from `detector` or the shipped one. Models go by
    path, so that a cluster's worker reads each once.
    """

    names: tuple[str, ...]
    detector: PathLike | None = None
    patch_model: PathLike | None = None

    def __post_init__(self) -> None:
        grouped = [f"{source}:{grouping}" for source in BLIND for grouping in GROUPINGS]
        for name in self.names or ("",):
            if name not in ("none", *KNOWING, *BLIND, *grouped):
                raise InputError(
                    f"the method is {name!r}; choose from none, {', '.join([*KNOWING, *BLIND])}; "
                    f"the last four may end in :{', :'.join(GROUPINGS)}"
                )
        for source in self._sources & {"likelihood", "patches", "detector"}:
            self._model(source)

    @property
    def settings(self) -> list[object]:
        """What results depend on, for `fingerprint`."""
        paths = (self.detector, self.patch_model)
        return [self.names, *(path and Path(path) for path in paths)]

    def fragments(self, heard: Sound | Scene) -> list[Fragments | None]:
        """What each method hands the decoder."""
        sound = heard.mixture if isinstance(heard, Scene) else heard
        masks = {source: self._mask(source, sound) for source in self._sources & set(BLIND)}
        found: list[Fragments | None] = []
        for name in self.names:
            source, _, grouping = name.partition(":")
            if source == "none":
                found.append(None)
            elif source in BLIND:
                found.append(group_fragments(sound, masks[source], by=grouping or None))
            elif not isinstance(heard, Scene):
                raise InputError(f"the method {name!r} needs the masker apart; give --noise")
            elif source == "oracle":
                found.append(gk.oracle_fragments(heard))
            else:
                found.append(Fragments.from_mask(gk.glimpses(heard, threshold_db=0)))
        return found

    @property
    def _sources(self) -> set[str]:
        return {name.partition(":")[0] for name in self.names}

    def _mask(self, source: str, sound: Sound) -> CellMap | None:
        if source == "flat":
            return None
        model = self._model(source)
        if source == "detector":
            return model.detect(sound)
        if source == "likelihood" or model.mixed is None:
            return model.log_likelihood(sound)
        return model.score(sound)["ratio"]

    def _model(self, source: str) -> Any:
        if source == "detector":
            return (
                _loaded(gk.Detector.load, self.detector) if self.detector else gk.Detector.shipped()
            )
        if self.patch_model is None:
            raise InputError(f"the method {source!r} needs a patch model; give --patch-model")
        return _loaded(gk.PatchModel.load, self.patch_model)


def _loaded(load: Callable[[Path], Any], path: PathLike) -> Any:
    return _load_once(load, Path(path), fingerprint(Path(path)))


@functools.lru_cache(maxsize=2)
def _load_once(load: Callable[[Path], Any], path: Path, _contents: str) -> Any:
    return load(path)
