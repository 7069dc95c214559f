"""Figures. Each module draws one subject and returns matplotlib figures, with no global state."""
