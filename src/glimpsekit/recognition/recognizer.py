"""`Recognizer`: word models and a grammar; how they are trained, stored and used."""

import math
from collections.abc import Iterable
from concurrent.futures import Executor
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from typing import Any, Self

import numpy as np

from glimpsekit.audio import Sound
from glimpsekit.auditory import FrontEnd, Mask, to_input_grid
from glimpsekit.errors import InputError, check_count, check_number
from glimpsekit.fragments import Fragments
from glimpsekit.parallel import Progress, Seed, map_ordered, open_executor
from glimpsekit.recognition.decoding import BEAM, NO_BEAM, Decoding, best_path
from glimpsekit.recognition.evidence import ALPHA, gather
from glimpsekit.recognition.examples import Source, Transcribed, read_example
from glimpsekit.recognition.features import Features
from glimpsekit.recognition.grammar import Grammar, check_transcript, split_words
from glimpsekit.recognition.level import find_depth
from glimpsekit.recognition.models import WordModels
from glimpsekit.recognition.network import Network, build_network, gaussian_table
from glimpsekit.recognition.training import train
from glimpsekit.storage import PathLike, fingerprint, load_model, save_model

KIND, FORMAT_VERSION = "recognizer", 1
MOST_ALIVE = 6
_KEPT_NETWORKS = 8


@dataclass(frozen=True, eq=False, repr=False)
class Recognizer:
    """Whole-word hidden Markov models, with the `grammar` that they decode.

    `history` is the mean score of a training frame at each pass of alignment.
    """

    models: WordModels
    grammar: Grammar
    history: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        if unknown := [word for word in self.grammar.words if word not in self.models.states]:
            raise InputError(
                f"the recogniser was not trained on {', '.join(map(repr, unknown[:8]))}; "
                "take that out of the grammar, or train on recordings that have it"
            )

    @classmethod
    def fit(
        cls,
        utterances: Iterable[Transcribed],
        *,
        grammar: Grammar | PathLike | None = None,
        components: int = 6,
        use_alignments: bool = True,
        executor: Executor | None = None,
        progress: Progress | None = None,
        rng: Seed = 0,
    ) -> Self:
        """Train on clean speech: what `corpus.read` returns, or pairs of (sound, words).

        Word times are taken from alignments where there are any, and found otherwise. `grammar` is
        "grid", "digits", a file or a `Grammar`; without one, it is inferred from the transcripts.
        `components` is the most Gaussians that a state may have.
        """
        check_count("components", components, high=64)
        sources = [Source.of(item, number) for number, item in enumerate(utterances, start=1)]
        rules = _grammar_for(sources, grammar)
        with nullcontext(executor) if executor else open_executor() as pool:
            read = partial(read_example, use_alignments=use_alignments)
            examples = list(
                map_ordered(read, sources, executor=pool, progress=progress, label="Reading")
            )
            models, history = train(
                examples, components=components, executor=pool, progress=progress, rng=rng
            )
        return cls(models, rules, history)

    def decode(
        self,
        sound: Sound,
        *,
        mask: Mask | None = None,
        fragments: Fragments | None = None,
        require: str | Iterable[str] | None = None,
        level_db: float | None = None,
        alpha: float = ALPHA,
        most_alive: int = MOST_ALIVE,
        beam: float | None = None,
        name: str = "the sound",
    ) -> Decoding:
        """The most likely sentence in a mono sound (Barker, Cooke and Ellis, 2005).

        With neither `mask` nor `fragments`, all of the sound is taken for speech.

        Args:
            mask: Which cells are the target's, hard or soft: missing-data decoding.
            fragments: Regions of unknown source. The words and their labels are found together.
            require: Words that the target is known to say, such as Grid's "white".
            level_db: The target's `active_level_db`, if known. Otherwise it is searched for.
            alpha: Weight of a background cell against a speech cell.
            most_alive: Fragments searched at once. Smaller ones give way; see `Fragments.pruned`.
            beam: Paths this many nats behind the best are dropped. The default is 1500 with
                fragments; without them, or with `math.inf`, every path is searched.
            name: What an error calls the sound.
        """
        narrowed = self.narrowed(require)
        network = self._network(narrowed)
        check_number("alpha", alpha, low=0.01, high=100)
        check_count("most_alive", most_alive, low=0, high=12)
        features = Features.of(sound, name, least_frames=network.least_frames)
        regions = features.adopt(mask, fragments, name).pruned(most_alive=most_alive)
        if beam is None:
            beam = BEAM if regions.count else math.inf
        width = NO_BEAM if beam == math.inf else check_number("beam", beam, low=1, high=NO_BEAM)
        if level_db is None:
            choosing = regions.count > 0 and narrowed != self.grammar
            free = self._network(self.grammar) if choosing else None
            depth_db = find_depth(features, regions, network, free=free, alpha=alpha, beam=width)
        else:
            low, high = features.level_db - 60, features.level_db + 60
            depth_db = features.level_db - check_number("level_db", level_db, low=low, high=high)
        evidence = gather(features, regions, alpha=alpha)
        path = best_path(evidence, network, depth_db=depth_db, beam=width)
        spans, hop_s, front_end = path.spans(network), features.hop_s, FrontEnd()
        return Decoding(
            words=tuple(word for word, _, _ in spans),
            times_s=tuple(
                (round(start * hop_s, 6), min(round(end * hop_s, 6), sound.duration_s))
                for _, start, end in spans
            ),
            score=path.score,
            level_db=features.level_db - depth_db,
            mask=Mask(
                to_input_grid(regions.mask(path.chosen).values, sound),
                front_end.centres_hz(sound.rate_hz),
                front_end.hop(sound.rate_hz) / sound.rate_hz,
            ),
            fragments=regions,
            chosen=path.chosen,
        )

    def with_grammar(self, grammar: Grammar | PathLike) -> Self:
        """The same word models under another grammar: "grid", "digits", a file or a `Grammar`."""
        return replace(self, grammar=Grammar.load(grammar))

    def narrowed(self, require: str | Iterable[str] | None) -> Grammar:
        """The part of the grammar whose sentences say all of `require`."""
        return reduce(Grammar.requiring, split_words(require or ()), self.grammar)

    def save(self, path: PathLike) -> None:
        """Write the models and the grammar to one `.npz` file."""
        header, arrays = self._contents()
        save_model(path, kind=KIND, version=FORMAT_VERSION, header=header, arrays=arrays)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read what `save` wrote."""
        header, arrays = load_model(path, kind=KIND, version=FORMAT_VERSION)
        try:
            models = WordModels(tuple(header["words"]), **arrays)
            return cls(models, Grammar.parse(header["grammar"]), tuple(header["history"]))
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise InputError(f"{path} is damaged; train or copy it again") from error

    @cached_property
    def fingerprint(self) -> str:
        """Digest of the models and the grammar."""
        return fingerprint(*self._contents())

    def _contents(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        header = {"words": self.models.words, "grammar": str(self.grammar), "history": self.history}
        return header, self.models.arrays

    def _network(self, grammar: Grammar) -> Network:
        if (network := self._networks.get(grammar)) is None:
            if len(self._networks) >= _KEPT_NETWORKS:
                self._networks.clear()
            network = self._networks[grammar] = build_network(grammar, self.models, self._table)
        return network

    @cached_property
    def _networks(self) -> dict[Grammar, Network]:
        return {}

    @cached_property
    def _table(self) -> np.ndarray:
        return gaussian_table(self.models)

    def __reduce__(self) -> tuple[Any, ...]:
        # Networks are laid out for this processor's vectors, so they must not travel to another.
        return type(self), (self.models, self.grammar, self.history)

    def __repr__(self) -> str:
        states, components = self.models.weights.shape
        return (
            f"Recognizer({len(self.models.words) - 1} words, {states} states, "
            f"up to {components} Gaussians each)"
        )


def _grammar_for(sources: list[Source], given: Grammar | PathLike | None) -> Grammar:
    """The grammar, once every transcript is known to fit it and every word of it to be spoken."""
    if not sources:
        raise InputError("there are no recordings to train on; give at least one")
    for source in sources:
        check_transcript(source.words, source.name)
    sentences = [source.words for source in sources]
    grammar = Grammar.infer(sentences) if given is None else Grammar.load(given)
    for source in sources:
        grammar.check_words(source.words, source.name)
    spoken = {word for sentence in sentences for word in sentence}
    if unheard := [word for word in grammar.words if word not in spoken]:
        raise InputError(
            f"no recording says {', '.join(map(repr, unheard[:8]))}; add some that do, "
            "or give no grammar, to have one made of the words that there are"
        )
    return grammar
