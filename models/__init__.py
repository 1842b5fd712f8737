"""Keras models, trainers and evaluation. Importing this package does not load TensorFlow."""
