"""A page built block by block. All text is escaped, so users' text stays text."""

import base64
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from matplotlib.figure import Figure

from glimpsekit.audio import Sound
from glimpsekit.audio.encoding import encode, peak
from glimpsekit.audio.files import PEAK_CEILING
from glimpsekit.formatting import readable
from glimpsekit.plot.style import png_bytes
from glimpsekit.storage import PathLike, write_text

PLAYED_S = 20.0
"""A player holds no more than this, so that a report on an hour of audio stays small."""

_PLAYED_RMS = 0.1
_PLAYED_RATE_HZ = (8000, 48_000)


class Page:
    """One offline HTML file. Each method adds a block at the end."""

    def __init__(self, title: str, subtitle: str = "") -> None:
        self._title, self._subtitle = title, subtitle
        self._blocks: list[dict[str, Any]] = []

    def heading(self, text: str) -> None:
        self._blocks.append({"kind": "heading", "text": text})

    def text(self, text: str) -> None:
        self._blocks.append({"kind": "text", "text": text})

    def highlights(self, figures: Mapping[str, str]) -> None:
        """A row of large numbers, as {what it is: the number}."""
        self._blocks.append({"kind": "highlights", "figures": figures})

    def table(self, records: Sequence[Mapping[str, Any]]) -> None:
        """One row for each record. Floats are rounded for reading, and None is a dash."""
        columns = list(dict.fromkeys(name for record in records for name in record))
        rows = [[record.get(name) for name in columns] for record in records]
        numeric = [
            not any(isinstance(cell, str) for cell in cells) for cells in zip(*rows, strict=True)
        ]
        cells = [[readable(cell) for cell in row] for row in rows]
        self._blocks.append(
            {"kind": "table", "columns": columns, "rows": cells, "numeric": numeric}
        )

    def figure(self, figure: Figure, caption: str = "") -> None:
        self._blocks.append({"kind": "figure", "data": _base64(png_bytes(figure)), "text": caption})

    def players(self, sounds: Mapping[str, Sound]) -> None:
        """A row of players at one shared gain: differences in level are kept, and none clips."""
        parts = {label: _playable(sound) for label, sound in sounds.items()}
        excess = max(
            max(peak(part.samples) / PEAK_CEILING, float(part.samples.std()) / _PLAYED_RMS)
            for part in parts.values()
        )
        players = {
            label: _base64(encode(part.samples / (excess or 1), part.rate_hz, "FLAC", "PCM_16"))
            for label, part in parts.items()
        }
        self._blocks.append({"kind": "players", "players": players})

    def html(self) -> str:
        source = Path(__file__).with_name("page.html").read_text(encoding="utf-8")
        template = jinja2.Template(source, autoescape=True, trim_blocks=True, lstrip_blocks=True)
        return template.render(title=self._title, subtitle=self._subtitle, blocks=self._blocks)

    def save(self, path: PathLike) -> None:
        write_text(path, self.html())


def _playable(sound: Sound) -> Sound:
    """The start of a sound, in two audio channels at most and at a rate that browsers play."""
    start = np.atleast_2d(sound.samples)[:2, : round(PLAYED_S * sound.rate_hz)]
    return Sound(start, sound.rate_hz).resampled(int(np.clip(sound.rate_hz, *_PLAYED_RATE_HZ)))


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
