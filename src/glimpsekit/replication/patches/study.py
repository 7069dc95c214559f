"""The size of the replication, and the speech, mixtures and models that its experiments share."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from glimpsekit import corpus, patches
from glimpsekit.corpus import Utterance
from glimpsekit.corpus.utterances import split_path
from glimpsekit.errors import InputError
from glimpsekit.parallel import Progress, generator
from glimpsekit.scenes import Scene
from glimpsekit.workflows.pairs import Pair, grid_pairs

PARTS = ("train", "development", "test")
_LEAST_SENTENCES = 200  # Fewer would leave some of the 51 words untrained, or nothing to test.


@dataclass(frozen=True)
class Plan:
    """How much is done. The defaults are the paper's.

    Model selection tries `counts` at one channel in `every`. `changes` go to every model's `fit`.
    """

    sentences: int = 500
    pairs: int = 100
    every: int = 1
    counts: tuple[int, ...] = tuple(range(50, 301, 10))
    dct_counts: tuple[int, ...] = (200, 400, 600, 800, 1200, 1600, 2400)
    other_sizes: tuple[tuple[int, int], ...] = ((6, 4), (16, 4))
    changes: dict[str, Any] = field(default_factory=dict)

    @property
    def reduced(self) -> bool:
        """Whether there is too little speech for the paper's counts of components to apply."""
        return self.sentences < Plan.sentences


QUICK = Plan(
    sentences=80,
    pairs=30,
    every=12,
    counts=(5, 10, 20, 40, 80),
    dct_counts=(50, 100, 200, 400),
    other_sizes=((6, 4),),
    changes={"components": 20, "restarts": 1, "max_iterations": 15},
)


@dataclass(frozen=True, eq=False)
class Study:
    """One run. Whatever takes long is kept under `out`, named by its data and settings."""

    corpus_dir: Path
    talker: str
    out: Path
    plan: Plan
    seed: int
    executor: Executor | None
    progress: Progress | None

    @property
    def running(self) -> dict[str, Any]:
        return {"executor": self.executor, "progress": self.progress}

    @property
    def checkpoints(self) -> Path:
        return self.out / "checkpoints"

    @property
    def resumable(self) -> dict[str, Any]:
        return {**self.running, "checkpoints": self.checkpoints, "rng": self.seed}

    @cached_property
    def parts(self) -> dict[str, list[Utterance]]:
        """The corpus's own split, or else a random one of 50, 20 and 30 per cent."""
        folder = self.corpus_dir / self.talker
        if not folder.is_dir():
            raise InputError(
                f"{folder} is not a folder; give the corpus that holds the talkers s1, s2, ..., "
                "and a --talker who is there"
            )
        if split_path(folder).is_file():
            return {part: corpus.read(folder, part=part) for part in PARTS}
        everything = corpus.read(folder)
        if len(everything) < _LEAST_SENTENCES:
            raise InputError(
                f"{folder} has {len(everything)} sentences; give a talker with {_LEAST_SENTENCES}"
            )
        places = generator(self.seed).permutation(len(everything)) / len(everything)
        spans = zip(PARTS, (0, 0.5, 0.7), (0.5, 0.7, 1), strict=True)
        return {
            part: [u for u, place in zip(everything, places, strict=True) if low <= place < high]
            for part, low, high in spans
        }

    @property
    def training(self) -> list[Utterance]:
        """As many training sentences as the plan asks for, spread over all of them."""
        everything = self.parts["train"]
        return everything[:: max(1, len(everything) // self.plan.sentences)][: self.plan.sentences]

    def pairs(self, part: str = "test") -> list[Pair]:
        return grid_pairs(
            self.corpus_dir,
            talker=self.talker,
            part=part,
            targets=self.parts[part],
            count=self.plan.pairs,
            rng=self.seed,
        )

    def scenes(self, part: str = "test") -> list[Callable[[], Scene]]:
        """The pairs at 0 dB, made when they are needed."""
        return [partial(pair.scene, 0.0) for pair in self.pairs(part)]

    @cached_property
    def survey(self) -> patches.SizeSurvey:
        return patches.survey_sizes(self.scenes(), **self.running)

    def evaluated(self, preset: str, **changes: Any) -> patches.Evaluation:
        """Train a model on the clean training sentences, and score the test pairs with it."""
        options = {**changes, **self.plan.changes, **self.resumable}
        model = patches.PatchModel.fit(self.training, preset=preset, **options)
        return patches.evaluate(model, self.scenes(), **self.running)
