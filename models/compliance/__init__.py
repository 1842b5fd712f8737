"""Ten small networks, one per guideline: trained with Keras, run with numpy alone."""
