"""One module for each kind of track: its data files and their stanzas."""
