"""How well an agent picks from a catalogue, and what a merge or a strategy changes."""
