"""Pages on one decoding, and on an evaluation."""

from collections.abc import Mapping, Sequence
from typing import Any

from glimpsekit.audio import Sound
from glimpsekit.auditory import resynthesize
from glimpsekit.plot.recognition import Curves, accuracy_figure, decoding_figure
from glimpsekit.recognition import Decoding
from glimpsekit.report.page import Page


def decoding_page(name: str, sound: Sound, decoding: Decoding) -> Page:
    """What was heard in one recording, where, and how the separated voice sounds."""
    page = Page(f"Heard: {decoding.text}", name)
    _add_decoding(page, sound, decoding, {})
    page.table(
        [
            {"word": word, "start (s)": start_s, "end (s)": end_s}
            for word, (start_s, end_s) in zip(decoding.words, decoding.times_s, strict=True)
        ]
    )
    return page


def evaluation_page(
    subtitle: str,
    panels: Mapping[str, Curves],
    summary: Sequence[Mapping[str, Any]],
    example: tuple[Sound, Sound, Decoding],
    caption: str,
) -> Page:
    """Accuracy as a figure and a table, and one `example`: its target, mixture and decoding."""
    page = Page("Keyword accuracy against a masker", subtitle)
    page.figure(accuracy_figure(panels), "Bands are 95% intervals over pairs.")
    page.heading("Keywords right (%)")
    page.table(summary)
    target, mixture, decoding = example
    page.heading("The first pair")
    page.text(f"{caption} Heard: {decoding.text}.")
    _add_decoding(page, mixture, decoding, {"The target alone": target})
    return page


def _add_decoding(page: Page, sound: Sound, decoding: Decoding, more: Mapping[str, Sound]) -> None:
    caption = f"The target's active level was taken to be {decoding.level_db:.1f} dB re full scale."
    page.figure(decoding_figure(sound, decoding), caption)
    voice = resynthesize(sound, decoding.mask)
    page.players({"The sound": sound, "The separated voice": voice, **more})
