"""The HTML page of a built folder. `page` writes it, and loads Matplotlib; `traits` needs NumPy alone."""
