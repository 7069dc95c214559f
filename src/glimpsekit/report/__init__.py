"""Reports: single HTML files that hold their figures and sounds and need no network."""
