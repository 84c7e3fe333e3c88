"""One rank, as if on a machine of its own. It writes FOLDER/RANK.json."""

import json
import os
import sys
from pathlib import Path

import pinfeed as pf

url, folder, rank = sys.argv[1], Path(sys.argv[2]), os.environ["RANK"]
os.environ["PINFEED_CACHE"] = str(folder / f"cache{rank}")

with pf.Loader(pf.WebDataset(url), batch_size=4, shuffle=True, layout="nhwc") as loader:
    epochs = [
        [
            (int(label), image.tobytes().hex())
            for step in loader
            for image, label in zip(*step, strict=True)
        ]
        for _ in range(2)
    ]
(folder / f"{rank}.json").write_text(json.dumps(epochs))
