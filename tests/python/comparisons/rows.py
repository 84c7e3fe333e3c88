"""What a loader delivers from a source, sample by sample."""

import pinfeed as pf


def field(source, name, **options):
    """One field of every sample: HWC arrays for "image", else plain Python values."""
    with pf.Loader(source, batch_size=1, fields=[name], layout="nhwc", **options) as loader:
        values = [batch[0] for (batch,) in loader]
    return [
        value if name == "image" or isinstance(value, str) else value.tolist() for value in values
    ]


def real_samples(steps):
    """The index and the bytes of each valid row."""
    return [
        (int(index), image.tobytes())
        for step in steps
        for image, index, valid in zip(*step, strict=True)
        if valid
    ]
