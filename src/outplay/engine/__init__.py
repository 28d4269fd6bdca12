"""Running a game: compiled or uncompiled, one at a time or many at once."""
