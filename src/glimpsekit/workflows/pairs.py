"""Two-talker sentence pairs, as in section 2.1 of Laidler, Cooke and Lawrence (2007).

One talker speaks every target. A third of the maskers are that talker, a third another talker of
the same sex, and a third a talker of the other sex. The target says "white" and the masker does
not. Both sentences start together, and the scene is as long as the target.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from glimpsekit import corpus
from glimpsekit.audio import Sound, trim_silence
from glimpsekit.corpus import Utterance
from glimpsekit.errors import InputError, check_choice, check_count
from glimpsekit.parallel import Seed, generator
from glimpsekit.scenes import Scene, mix
from glimpsekit.scenes.mixing import mono_masker
from glimpsekit.storage import PathLike

SNRS_DB = (6.0, 3.0, 0.0, -3.0, -6.0, -9.0)
KINDS = ("same talker", "same sex", "other sex")
KEYWORD = "white"

# Talker numbers. The Lombard Grid sexes are model-labelled, from pitch; its other talkers are
# not used. The held-out talkers mask the test part, and the rest mask the other parts.
_GRID_FEMALE = (4, 7, 11, 15, 16, 18, 20, 21, 22, 23, 24, 25, 29, 31, 33, 34)
_GRID_HELD_OUT = (10, 11, 12)
_LOMBARD_MALE = (30, 38, 39)
_LOMBARD_HELD_OUT = (39, 40)


@dataclass(frozen=True)
class Pair:
    """A target sentence, the sentence that masks it, and what `kind` of masker that is."""

    target: Utterance
    masker: Utterance
    kind: str

    def scene(self, snr_db: float) -> Scene:
        """The two sentences from their first words on, the masker cut or padded to the target."""
        return self.scenes([snr_db])[0]

    def scenes(self, snrs_db: Sequence[float]) -> list[Scene]:
        """`scene` at each of several SNRs, from one reading of the files."""
        target = self.target.trimmed().mono(str(self.target.path))
        masker = mono_masker(self.masker.sound, self.masker.path)
        masker = masker if self.masker.alignment else trim_silence(masker)
        masker = masker.resampled(target.rate_hz)
        samples = masker.samples[: target.length]
        masker = Sound(np.pad(samples, (0, target.length - len(samples))), target.rate_hz)
        return [mix(target, masker, snr_db=snr_db) for snr_db in snrs_db]


def make_pairs(
    targets: Sequence[Utterance],
    maskers: Mapping[str, Sequence[Utterance]],
    *,
    count: int = 100,
    keyword: str | None = KEYWORD,
    rng: Seed = 0,
) -> list[Pair]:
    """`count` pairs that take the kinds of `maskers` in turn.

    Targets say `keyword` and maskers do not. No sentence is used twice until all have been used,
    and none masks itself. Fewer pairs are the first ones of more.
    """
    count = check_count("count", count, high=1_000_000)
    random = generator(rng)

    def shuffled(items: list[Utterance], need: str) -> list[Utterance]:
        if not items:
            raise InputError(f"there is no {need}; give more sentences or another keyword")
        return [items[i] for i in random.permutation(len(items))]

    if not maskers:
        raise InputError("there are no maskers; give at least one kind")
    said = [u for u in targets if keyword is None or keyword in u.words]
    said = shuffled(said, f"target sentence with the keyword {keyword!r}")
    pools = [
        (kind, shuffled([u for u in pool if keyword not in u.words], f"{kind} masker"))
        for kind, pool in maskers.items()
    ]
    pairs = []
    for index in range(count):
        turn, which = divmod(index, len(pools))
        kind, pool = pools[which]
        target, masker = said[index % len(said)], pool[turn % len(pool)]
        if masker.path == target.path:
            masker = pool[(turn + 1) % len(pool)]
        if masker.path == target.path:
            raise InputError(f"{target.path} is its own only {kind} masker; give more sentences")
        pairs.append(Pair(target, masker, kind))
    return pairs


def grid_pairs(
    corpus_dir: PathLike,
    *,
    talker: str = "s1",
    part: str = "test",
    targets: Sequence[Utterance] | None = None,
    count: int = 100,
    keyword: str | None = KEYWORD,
    rng: Seed = 0,
) -> list[Pair]:
    """The paper's pairs for one `part` (train, development or test) of a Grid talker.

    `corpus_dir` holds a folder for each talker (`s1`, `s2`, ...). A `lombard_grid` folder beside
    it adds maskers. Grid talkers 10 to 12 and Lombard talkers 39 and 40 mask the test part alone.
    A kind of masker for which no talker is there is left out. `targets` are the part's sentences,
    for a corpus that has no table of its split.
    """
    check_choice("part", part, ("train", "development", "test"))
    root = Path(corpus_dir).resolve()
    talkers = {root / f"s{n}": (n in _GRID_FEMALE, n in _GRID_HELD_OUT) for n in range(1, 35)}
    if root / talker not in talkers:
        raise InputError(f"talker is {talker!r}; give a Grid talker from s1 to s34")
    for n in range(30, 41):
        folder = root.parent / "lombard_grid" / f"s{n}"
        talkers[folder] = (n not in _LOMBARD_MALE, n in _LOMBARD_HELD_OUT)
    target_is_female, _ = talkers.pop(root / talker)

    targets = corpus.read(root / talker, part=part) if targets is None else targets
    maskers: dict[str, list[Utterance]] = {KINDS[0]: list(targets), KINDS[1]: [], KINDS[2]: []}
    for folder, (female, held_out) in talkers.items():
        if held_out == (part == "test") and folder.is_dir():
            maskers[KINDS[1] if female == target_is_female else KINDS[2]] += corpus.read(folder)
    present = {kind: pool for kind, pool in maskers.items() if pool}
    return make_pairs(targets, present, count=count, keyword=keyword, rng=rng)


def folder_pairs(
    speech: PathLike,
    maskers: Sequence[PathLike] = (),
    *,
    part: str | None = None,
    audio_channel: int | None = None,
    count: int = 100,
    keyword: str | None = KEYWORD,
    rng: Seed = 0,
) -> list[Pair]:
    """Pairs for one talker's folder. Each of `maskers` is a kind, named as its folder or file is.

    With no `maskers`, the folder is a Grid talker's, and is masked as in `grid_pairs`.
    """
    if not maskers:
        folder = Path(speech).resolve()
        if not re.fullmatch(r"s\d+", folder.name):
            raise InputError(f"{speech} is not a Grid talker's folder, such as s1; give --masker")
        return grid_pairs(
            folder.parent,
            talker=folder.name,
            part=part or "test",
            targets=corpus.read(folder, part=part or "test", audio_channel=audio_channel),
            count=count,
            keyword=keyword,
            rng=rng,
        )
    kinds = dict(zip(corpus.relative_names(maskers), map(corpus.read, maskers), strict=True))
    targets = corpus.read(speech, part=part, audio_channel=audio_channel)
    return make_pairs(targets, kinds, count=count, keyword=keyword, rng=rng)
