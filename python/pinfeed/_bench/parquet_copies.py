"""Writes a folder's files as Parquet."""

from pathlib import Path
from typing import Any


def write_parquet(files: list[tuple[Path, int]], path: Path, *, hub_style: bool) -> None:
    """Writes one file, with the columns "image" and "label".

    With `hub_style` the images are laid out as `datasets` writes them for the Hugging Face hub
    today: uncompressed, in pages of about 1 MB, with an index of the pages. Without it they have
    pyarrow's defaults in groups of 100 rows, as older files do: one Snappy page for each group.
    """
    import pyarrow as pa
    import pyarrow.parquet as pq

    image = pa.struct({"bytes": pa.binary(), "path": pa.string()})
    schema = pa.schema({"image": image, "label": pa.int64()})
    settings: dict[str, Any] = {}
    if hub_style:
        settings = {
            "compression": {"image.bytes": "none", "image.path": "snappy", "label": "snappy"},
            "use_dictionary": ["image.path", "label"],
            "data_page_size": 800_000,
            "write_batch_size": 1,  # a page can end only between batches
            "write_page_index": True,
        }
    group_rows = 900 if hub_style else 100
    with pq.ParquetWriter(path, schema, **settings) as writer:
        for start in range(0, len(files), group_rows):
            rows = [
                {"image": {"bytes": file.read_bytes(), "path": ascii(file.name)}, "label": label}
                for file, label in files[start : start + group_rows]
            ]
            writer.write_table(pa.Table.from_pylist(rows, schema))
