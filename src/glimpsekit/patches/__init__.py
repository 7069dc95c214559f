"""Patches of a ratemap: their cleanness, and models of clean ones (Laidler, Cooke and Lawrence)."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
