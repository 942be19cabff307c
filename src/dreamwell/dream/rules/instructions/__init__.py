"""Standing instructions that the user gave."""
