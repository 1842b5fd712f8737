"""SigLIP and SigLIP 2 in Keras. Only ``towers`` and ``runtime`` import TensorFlow."""
