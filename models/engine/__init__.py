"""What the published models share: checkpoints, inputs, layers, and running them.

A model is one function over symbolic tensors. It is converted once, and ONNX Runtime runs it.
"""
