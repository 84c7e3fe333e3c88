"""Operators, with the names, arguments and defaults of torchvision.transforms.v2."""
