"""Arrow schemas, settings, the manifest, shard reading and writing, and errors."""
