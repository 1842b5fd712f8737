"""A Label Studio on this machine: installing it, running it and finding it again."""
