"""How claims have fared: what each predicts and depends on, who saw it, and what came of it."""
