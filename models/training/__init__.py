"""What the trainers share: arrays on disk, and plots."""
