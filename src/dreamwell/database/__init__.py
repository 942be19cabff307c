"""The one database: SQLite in Dreamwell's home, or PostgreSQL, through the same SQLAlchemy Core code."""
