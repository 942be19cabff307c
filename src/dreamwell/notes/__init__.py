"""Notes: stores, their versions, their folders, and the claims in them."""
