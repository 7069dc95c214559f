"""What a recording says, from the files beside it or from a Grid sentence's name."""

import re
import string
import unicodedata
from pathlib import Path

from glimpsekit.errors import InputError

GRID_RATE_HZ = 25_000
"""The clock of `.align` files, whatever the rate of the audio."""

DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
GRID_SLOTS = (
    ("bin", "lay", "place", "set"),
    ("blue", "green", "red", "white"),
    ("at", "by", "in", "with"),
    tuple(string.ascii_lowercase.replace("w", "")),
    DIGITS,
    ("again", "now", "please", "soon"),
)
_GRID_CODES = [{word[0]: word for word in slot} for slot in GRID_SLOTS]
_GRID_CODES[4] = dict(zip("z123456789", DIGITS, strict=True))
_PAUSES = ("sil", "sp")
_WITHIN_WORDS = "_'-\u200c\u200d"  # the last two join letters in Persian and Indic scripts


def spelling(text: str) -> str:
    """The one form in which transcripts, grammars and models hold a word: lower case, composed."""
    return unicodedata.normalize("NFC", text.lower())


def words_in(text: str) -> tuple[str, ...]:
    """The words of a transcript, without punctuation. Combining marks stay with their letters."""
    spaced = "".join(
        c if c in _WITHIN_WORDS or unicodedata.category(c)[0] in "LMN" else " "
        for c in spelling(text).replace("\u2019", "'")
    )
    return tuple(re.findall(r"[^ '-]+(?:['-][^ '-]+)*", spaced))


def files_beside(audio: Path) -> tuple[Path, ...]:
    """The alignment and the transcripts that `audio` has."""
    return tuple(filter(None, (_beside(audio, suffix) for suffix in (".align", ".txt", ".lab"))))


def read_alignment(audio: Path) -> tuple[tuple[str, float, float], ...]:
    """(word, start_s, end_s) from the `.align` file beside `audio`, without its pauses."""
    path = _beside(audio, ".align")
    words = []
    for number, line in enumerate(_read(path).splitlines() if path else (), start=1):
        if not line.strip():
            continue
        match = re.fullmatch(r"\s*(\d+)\s+(\d+)\s+(\S+)\s*", line)
        if not match or int(match[1]) > int(match[2]):
            raise InputError(
                f"{path}, line {number}, is {line.strip()!r}; write start, end and word, with "
                "times in samples at 25 kHz"
            )
        if (word := spelling(match[3])) not in _PAUSES:
            words.append((word, int(match[1]) / GRID_RATE_HZ, int(match[2]) / GRID_RATE_HZ))
    return tuple(words)


def read_words(audio: Path) -> tuple[str, ...]:
    """Lower-case words from a `.txt` or `.lab` file beside `audio`, else from a Grid name."""
    if path := _beside(audio, ".txt") or _beside(audio, ".lab"):
        # TIMIT opens each transcript with its first and last sample.
        return words_in(re.sub(r"\A0 \d{4,} (?=[^\W\d])", "", _read(path)))
    letters = audio.stem.lower().rpartition("_")[2]
    words = tuple(
        codes.get(letter, "") for codes, letter in zip(_GRID_CODES, letters, strict=False)
    )
    return words if len(letters) == len(GRID_SLOTS) and all(words) else ()


def _beside(audio: Path, suffix: str) -> Path | None:
    paths = (audio.with_suffix(ending) for ending in (suffix, suffix.upper()))
    return next((path for path in paths if path.is_file()), None)


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from error
