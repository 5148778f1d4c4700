"""The page on which a catalogue's owner reviews a bundle."""
