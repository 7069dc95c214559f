"""Finding the glimpses in a noisy recording that has no clean reference."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
