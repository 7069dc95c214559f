"""What each reported number is called, and what it means."""

from collections.abc import Mapping, Sequence
from typing import Any

Rows = Sequence[Mapping[str, Any]]

MEASURES = {
    "gp": "Glimpse proportion: the share of cells where the speech beats the noise",
    "extended_gp": "Audible glimpses, on a scale that follows intelligibility (0 to 1)",
    "hegp": "High-energy glimpses: those where the mixture is loud (0 to 1)",
    "dwgp": "Glimpses weighted by how well each band's envelope survives (0 to 1)",
    "kurtosis": "Sparseness of the waveform: 0 for steady noise, about 5 for clean speech",
    "stoi": "Likeness of the envelopes to the clean speech's (1 is perfect)",
    "estoi": "STOI's extension to noises that fluctuate (1 is perfect)",
    "sii": "Speech intelligibility index: the audible share of the speech (0 to 1)",
}
"""The measures of speech in a known masker."""

MEANINGS = {
    "snr_db": "Level of the speech over that of the noise, in dB",
    "ear_snr_db": "The SNR in this audio channel, in dB",
    **MEASURES,
    "gp_either_ear": "The share of cells glimpsed in at least one ear",
    "blind_gp": "Glimpse proportion, estimated from the noisy recording alone",
    "robust_kurtosis": "Sparseness that a click cannot sway",
    "delay_s": "Delay of the processed speech, taken out before measuring",
}


def explained(rows: Rows) -> list[Rows]:
    """Tables that give the rows' numbers and say what each means: one for one row, else two."""
    names = [name for name in MEANINGS if any(name in row for row in rows)]
    if len(rows) == 1:
        return [[{"measure": n, "value": rows[0][n], "meaning": MEANINGS[n]} for n in names]]
    columns = [name for name in ("noise", "audio_channel") if name in rows[0]] + names
    return [
        [{name: row.get(name) for name in columns} for row in rows],
        [{"measure": name, "meaning": MEANINGS[name]} for name in names],
    ]


def remarks(rows: Rows) -> list[str]:
    """The rows' notes, and their reasons for undefined values, once each."""
    return list(
        dict.fromkeys(row[key] for key in ("notes", "reason") for row in rows if key in row)
    )
