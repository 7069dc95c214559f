from .analysis import analyze as analyze
