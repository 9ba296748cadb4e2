"""The frozen values that every layer shares, and the parsers for settings and words. Nothing here does I/O."""
