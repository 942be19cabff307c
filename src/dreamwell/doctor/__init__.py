"""Finding damage in what Dreamwell keeps, and mending what can be mended without touching a note."""
