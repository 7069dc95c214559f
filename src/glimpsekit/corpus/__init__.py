"""Speech on disk: folders, patterns, transcripts and the Grid layout."""

from glimpsekit.corpus.finding import find_audio, relative_names, shipped
from glimpsekit.corpus.utterances import Sounds, Utterance, read

__all__ = ["Sounds", "Utterance", "find_audio", "read", "relative_names", "shipped"]
