"""An output folder: its location, lock, shards, manifest, and the record of what capvet wrote."""
