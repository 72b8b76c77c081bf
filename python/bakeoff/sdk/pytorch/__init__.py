"""Code for the backends that take PyTorch models."""
