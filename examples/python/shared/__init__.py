"""What the Python examples have in common."""
