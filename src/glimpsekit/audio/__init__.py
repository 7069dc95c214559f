"""Sounds, audio files, resampling and levels."""

from glimpsekit.audio.files import load, save_all
from glimpsekit.audio.levels import active_level_db, mean_square, rms_db, trim_silence
from glimpsekit.audio.sound import Sound, check_aligned, check_sound, per_audio_channel

__all__ = [
    "Sound",
    "active_level_db",
    "check_aligned",
    "check_sound",
    "load",
    "mean_square",
    "per_audio_channel",
    "rms_db",
    "save_all",
    "trim_silence",
]
