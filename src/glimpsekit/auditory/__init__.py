"""The auditory front end: gammatone ratemaps, masks over their cells, and resynthesis."""

from glimpsekit.auditory.cells import FLOOR_DB, CellMap, Mask, Ratemap
from glimpsekit.auditory.front_end import FrontEnd, erb_hz, erb_rate, erb_rate_to_hz
from glimpsekit.auditory.model_grid import model_ratemap, to_input_grid
from glimpsekit.auditory.ratemaps import RatemapStream, ratemap
from glimpsekit.auditory.regions import label_regions
from glimpsekit.auditory.resynthesis import resynthesize

__all__ = [
    "FLOOR_DB",
    "CellMap",
    "FrontEnd",
    "Mask",
    "Ratemap",
    "RatemapStream",
    "erb_hz",
    "erb_rate",
    "erb_rate_to_hz",
    "label_regions",
    "model_ratemap",
    "ratemap",
    "resynthesize",
    "to_input_grid",
]
