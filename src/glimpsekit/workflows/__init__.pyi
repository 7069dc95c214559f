from .analysis import analyze as analyze
from .detector_evaluation import evaluate_detector as evaluate_detector
from .detector_training import train_detector as train_detector
from .recognition import evaluate_recognizer as evaluate_recognizer
from .recognition_files import recognize_files as recognize_files
