"""A model's part in a dream about a person: reading conversations for facts, and relating those in time."""
