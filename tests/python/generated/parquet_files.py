"""Parquet files from pyarrow's writer, and what pyarrow's reader finds in them."""

import numpy as np

from generated.shard_files import jpeg, pixels
from optional import require

PLAIN_PAGES = {"use_dictionary": False, "data_page_size": 2000, "write_batch_size": 1}
"""Settings for pages of about three of `jpeg`'s images."""


def write_parquet(path, columns, **settings):
    require("pyarrow.parquet").write_table(require("pyarrow").table(columns), path, **settings)
    return path


def labelled(numbers, padding=0):
    """Columns in which each number seeds an image, and is its label. Decoders ignore padding."""
    return {"image": [jpeg(i) + bytes(padding) for i in numbers], "label": list(numbers)}


def expected(numbers):
    """What `read(source, "image", "label")` gives for `labelled(numbers)`."""
    return [(pixels(jpeg(i)), i) for i in numbers]


def incompressible(numbers, padding):
    random = np.random.default_rng(0)
    return {"image": [jpeg(i) + random.bytes(padding) for i in numbers], "label": list(numbers)}
