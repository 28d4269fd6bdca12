"""Finding what stops a game from working, or from being learned."""
