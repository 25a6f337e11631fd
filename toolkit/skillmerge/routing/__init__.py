"""What a catalogue costs, how well an agent picks from it, and the ways to narrow it."""
