"""Li and Lutman (2006), "Sparseness and speech perception in noise": a file for each experiment."""
