"""Sessions that are not one file each, but rows of a database or many small files."""
