from .detector import Detector as Detector
from .detector import detect as detect
from .training import train as train
