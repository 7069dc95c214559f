from .claims import Claim as Claim
from .claims import Replication as Replication
from .claims import Section as Section
from .claims import Verdict as Verdict
