"""The HTML page of a built folder."""
