"""The console's indexed copy of what the two stages publish, in one SQLite file."""
