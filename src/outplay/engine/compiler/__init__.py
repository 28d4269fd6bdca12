"""The front end, which turns a game's Python into scalar code that Numba compiles as it stands.

It runs the game's methods on descriptions of values (`values`), inlining every call, and writes down the
arithmetic, loads and stores that a real run would do (`code`). What it cannot know yet, such as a field's type, it
guesses narrowly and widens (`merging`), and it traces again until no guess has changed (`program`).
"""
