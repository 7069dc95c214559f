from .maskers import babble as babble
from .maskers import modulated_noise as modulated_noise
from .maskers import speech_shaped_noise as speech_shaped_noise
from .mixing import fit_masker as fit_masker
from .mixing import mix as mix
from .scene import Scene as Scene
from .spatial import spatialize as spatialize
