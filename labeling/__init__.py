"""Label Studio, agreement between annotators, and the consensus that trainers read."""
