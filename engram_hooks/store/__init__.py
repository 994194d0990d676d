"""The SQLite core. All SQL is here, and `connection.connect` is the way in."""
