"""The report on one recording: in a known noise, processed, or blind."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from glimpsekit.audio import Sound
from glimpsekit.auditory import Mask, Ratemap, ratemap, resynthesize
from glimpsekit.measures.glimpsing import glimpse_shapes
from glimpsekit.measures.names import explained, remarks
from glimpsekit.measures.sparseness import sliding_kurtosis
from glimpsekit.measures.suite import Mixture
from glimpsekit.plot import analysis as figures
from glimpsekit.report.page import Page

Rows = Sequence[dict[str, Any]]

_SHOWN_S = 10.0
_MOST_TRACKS = 2
_HEADLINES = {
    "gp": ("of the cells are glimpsed", "{:.1%}"),
    "blind_gp": ("of the cells are estimated to be glimpsed", "{:.1%}"),
    "snr_db": ("signal-to-noise ratio", "{:+.1f} dB"),
    "stoi": ("STOI", "{:.2f}"),
    "estoi": ("ESTOI", "{:.2f}"),
    "kurtosis": ("kurtosis", "{:.2f}"),
}


def new_page(speech: str) -> Page:
    return Page(
        f"Glimpses of {speech}",
        "Listeners get by on glimpses: the regions of time and frequency where the voice beats "
        "the noise.",
    )


def add_scene(
    page: Page, noise: str, ears: Sequence[Mixture], snr_db: float | None, rows: Rows, curve: Rows
) -> None:
    """One noise: pictures and sound at `snr_db`, the `curve` against SNR, and the `rows`."""
    for index, mixture in enumerate(ears[:_MOST_TRACKS]):
        page.heading(f"In {noise}" + (f", audio channel {index}" if len(ears) > 1 else ""))
        row = next(r for r in _of(rows, index) if snr_db is None or r["snr_db"] == snr_db)
        _add_headlines(page, row)
        mask = mixture.mask()
        _add_glimpses(page, mixture, mask)
        if row["snr_db"] is not None and (figure := figures.snr_figure(_of(curve, index), snr_db)):
            page.figure(figure, "The measures against SNR, for this speech and stretch of noise.")
        if len(shapes := glimpse_shapes(mask)):
            page.figure(
                figures.spread_figure(mask, shapes),
                f"The {len(shapes)} glimpses by frequency, time and size. The median glimpse lasts "
                f"{1000 * np.median(shapes.duration_s):.0f} ms and spans "
                f"{np.median(shapes.bandwidth_erb):.1f} ERB; a larger dot holds more cells.",
            )
    _add_numbers(page, rows)


def blind_page(name: str, noisy: Sound, mask: Mask, rows: Rows) -> Page:
    """The glimpses that the detector finds in a noisy recording."""
    page = new_page(name)
    for index, track in enumerate(noisy.split()[:_MOST_TRACKS]):
        page.heading("Found blind" + (f", audio channel {index}" if len(rows) > 1 else ""))
        _add_headlines(page, rows[index])
        layer = mask.audio_channel(index)
        frames, span, where = _excerpt(layer)
        sound, part = track.cut(*span), replace(layer, values=layer.values[:, frames])
        page.figure(
            figures.ratemaps_figure({"The recording": ratemap(sound)}, outline=part),
            f"Outlined: the cells that are more likely than not to be glimpses.{where}",
        )
        page.players({"The recording": sound, "Its glimpses alone": resynthesize(sound, part)})
        page.figure(figures.probability_figure(part), "What the detector makes of each cell.")
        window_s = max(0.5, track.duration_s / 100)
        course = sliding_kurtosis(track, window_s=window_s, hop_s=window_s / 10)
        page.figure(
            figures.course_figure(layer, course.times_s, course.kurtosis),
            f"The whole recording. Kurtosis is that of the {window_s:.3g} s up to each time.",
        )
    _add_numbers(page, rows)
    return page


def paired_page(name: str, clean: Sound, processed: Sound, rows: Rows) -> Page:
    """A processed recording beside its clean speech."""
    page = Page(f"{name} against the clean speech")
    _add_headlines(page, rows[0])
    sounds = {"Clean": clean.cut(0, _SHOWN_S), "Processed": processed.cut(0, _SHOWN_S)}
    cells = {title: ratemap(sound.audio_channel(0)) for title, sound in sounds.items()}
    page.figure(figures.ratemaps_figure(cells), f"The first {_SHOWN_S:g} s at most.")
    page.players(sounds)
    _add_numbers(page, rows)
    return page


def _add_glimpses(page: Page, mixture: Mixture, mask: Mask) -> None:
    frames, span, where = _excerpt(mask)
    speech, mixed = mixture.speech.sound.cut(*span), mixture.sound.cut(*span)
    part = replace(mask, values=mask.values[:, frames])
    cells = {
        "Speech": _frames_of(mixture.speech.ratemap, frames),
        "Noise": _frames_of(mixture.masker.ratemap, frames).gained(mixture.gain_db),
        "Mixture, with the glimpses outlined": ratemap(mixed),
    }
    page.figure(
        figures.ratemaps_figure(cells, outline=part),
        "Auditory spectrograms. Inside an outline the speech exceeds the noise by more than "
        f"{mixture.listening.threshold_db:g} dB.{where}",
    )
    page.players({"Speech": speech, "Mixture": mixed, "Glimpses alone": resynthesize(mixed, part)})


def _excerpt(mask: Mask) -> tuple[slice, tuple[float, float], str]:
    """Frames and seconds of the stretch to show: the one with the most glimpses."""
    count = round(_SHOWN_S / mask.hop_s)
    if mask.frames <= count:
        return slice(None), (0.0, mask.frames * mask.hop_s), ""
    sums = np.cumsum(mask.values.sum(axis=0, dtype=float))
    first = int((sums[count:] - sums[:-count]).argmax())
    start_s = first * mask.hop_s
    where = (
        f" Shown and played: the {_SHOWN_S:g} s with the most glimpses, from {start_s:.1f} s on."
    )
    return slice(first, first + count), (start_s, start_s + count * mask.hop_s), where


def _frames_of(cells: Ratemap, frames: slice) -> Ratemap:
    return replace(cells, db=cells.db[:, frames])


def _of(rows: Rows, audio_channel: int) -> Rows:
    return [row for row in rows if row.get("audio_channel", 0) == audio_channel]


def _add_headlines(page: Page, row: dict[str, Any]) -> None:
    known = [(name, *words) for name, words in _HEADLINES.items() if row.get(name) is not None]
    page.highlights({label: form.format(row[name]) for name, label, form in known[:4]})


def _add_numbers(page: Page, rows: Rows) -> None:
    page.heading("The numbers")
    for table in explained(rows):
        page.table(table)
    for remark in remarks(rows):
        page.text(remark)
