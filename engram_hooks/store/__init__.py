"""The SQLite core. All SQL is here."""
