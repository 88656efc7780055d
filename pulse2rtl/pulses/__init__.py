"""Reading pulse files, and synthetic detectors."""
