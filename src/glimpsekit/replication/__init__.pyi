from .claims import Claim as Claim
from .claims import Replication as Replication
from .claims import Section as Section
from .claims import Verdict as Verdict
from .patches.run import replicate_patches as replicate_patches
from .sparseness.run import replicate_sparseness as replicate_sparseness
