"""The functions of Pillow, torchvision and PyTorch that are recorded, and their stand-ins."""
