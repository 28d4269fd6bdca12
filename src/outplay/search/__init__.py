"""Tree search: players that need only the rules. Nothing here knows any one game."""
