"""Listening tests: their design, their server, their responses and the analysis of those.

Names load on first use, so that analysing a table needs neither audio code nor Flask.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
