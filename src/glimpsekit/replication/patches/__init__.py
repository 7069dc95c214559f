"""Laidler, Cooke and Lawrence (2007): a file for each figure, and `run` for the whole paper."""
