"""Writing an accepted lesson outside the store's notes: into an agent's files, or the shared store."""
