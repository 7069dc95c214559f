from .dominance import PatchClass as PatchClass
from .dominance import cleanness as cleanness
from .model import PatchModel as PatchModel
from .settings import PRESETS as PRESETS
from .settings import Settings as Settings
