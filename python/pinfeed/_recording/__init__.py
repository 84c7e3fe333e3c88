"""Any PyTorch loader: the user's code runs without pixels, and what it did is carried out natively.

In a `fetch`, the stand-ins of `calls` have Pillow and torchvision give the images and tensors of
`lazy`, which note what is done to them. `delivery` takes those notes to the main process, and has
the native loader make the pixels there.
"""
