"""Code for the backends that take ONNX files."""
