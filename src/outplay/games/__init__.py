"""The built-in games. Each file here is one game, known by the file's name."""
