"""Make `data/kemar.npz` from the SOFA file in Debian's package `libmysofa1`.

Usage: python scripts/make_kemar.py [MIT_KEMAR_normal_pinna.sofa]
"""

import sys
from pathlib import Path

from glimpsekit.scenes.hrtf import read_sofa

DEBIAN_FILE = "/usr/share/libmysofa/MIT_KEMAR_normal_pinna.sofa"
OUT = Path(__file__).parents[1] / "src" / "glimpsekit" / "data" / "kemar.npz"
CREDIT = (
    'Bill Gardner and Keith Martin, "HRTF Measurements of a KEMAR Dummy-Head Microphone", '
    "MIT Media Lab, 1994. Free to use provided that the authors are cited."
)

if __name__ == "__main__":
    read_sofa(sys.argv[1] if len(sys.argv) > 1 else DEBIAN_FILE).save(OUT, credit=CREDIT)
