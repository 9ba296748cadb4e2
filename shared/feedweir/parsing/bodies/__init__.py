"""What an entry's HTML holds besides words: players, pictures, code, formulas and struck-out text."""
