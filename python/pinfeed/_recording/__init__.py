"""Any PyTorch loader: the user's code runs without pixels, and what it did is carried out natively.

In a fetch, `patches` has Pillow give an `image.LazyImage`, and torchvision a `tensor.LazyTensor`.
They note steps in `views` and `rows`. A `fetcher` turns those into `work`, which reaches the main
process as a `parcel`. There `rendering` makes the pixels, for the `iterators` to deliver.
"""
