"""Recognising speech from its glimpses: word models, and three decoders on one search."""

from glimpsekit.recognition.decoding import Decoding
from glimpsekit.recognition.grammar import Grammar, Slot
from glimpsekit.recognition.recognizer import Recognizer

__all__ = ["Decoding", "Grammar", "Recognizer", "Slot"]
