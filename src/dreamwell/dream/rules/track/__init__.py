"""What a claim predicts, which sessions saw it, and what came of it."""
