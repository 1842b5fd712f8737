"""Training validators, and what both trainers share. Importing this does not load TensorFlow."""
