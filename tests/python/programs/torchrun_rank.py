"""One rank under torchrun. It writes what its loaders gave to FOLDER/RANK.json."""

import json
import os
import sys
import warnings
from pathlib import Path

import torch
import torch.distributed as dist

import pinfeed as pf

folder = Path(sys.argv[1])
shard = pf.WebDataset(str(folder / "only.tar"))


def loader(source=shard, fields=("index", "valid"), **options):
    return pf.Loader(source, batch_size=4, fields=fields, framework="torch", **options)


def epochs(loader, count=2):
    """Each step is a collective call, as in training, so a rank with a step too few fails."""
    seen = []
    for epoch in range(count):
        loader.sampler.set_epoch(epoch)
        seen.append([])
        for indices, valid in loader:
            dist.all_reduce(torch.ones(1))
            seen[-1].append(list(zip(indices.tolist(), valid.tolist(), strict=True)))
    return {"len": len(loader), "epochs": seen}


def evaluate(**options):
    """Sums of integers, so that the order of adding does not matter."""
    totals = torch.zeros(3, dtype=torch.int64)
    for images, labels, valid in loader(fields=["image", "label", "valid"], **options):
        scores = images[valid].sum(dim=(1, 2, 3))
        totals += torch.stack([valid.sum(), scores.sum(), (scores * labels[valid]).sum()])
    return totals


def refusal(loader):
    try:
        next(iter(loader))
    except RuntimeError as error:
        return str(error)


by_variables = loader(shuffle=True)
len(by_variables)
# Launchers other than torchrun set no variables: only the group knows the ranks.
rank, world_size = int(os.environ.pop("RANK")), int(os.environ.pop("WORLD_SIZE"))
made_early, used_early = loader(shuffle=True), loader()
len(used_early)
dist.init_process_group("gloo", rank=rank, world_size=world_size)

distributed = evaluate()
dist.all_reduce(distributed)
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    unmarked = loader(fields=["index"])
    list(unmarked), list(unmarked)
sampler = torch.utils.data.DistributedSampler(range(len(shard)))
report = {
    "shuffled": epochs(loader(shuffle=True)),
    "padded": epochs(loader(shuffle=True, last_batch="pad")),
    "dropped": epochs(loader(shuffle=True, last_batch="drop")),
    "one_sample": epochs(loader(pf.Subset(shard, [5]))),
    "by_variables": epochs(by_variables),
    "made_early": epochs(made_early),
    "sampler": epochs(loader(sampler=sampler)),
    "samplers_last_epoch": list(sampler),
    "used_early": refusal(used_early),
    "evaluation": [distributed.tolist(), evaluate(world_size=1).tolist()],
    "warnings": [str(warning.message) for warning in caught],
}
(folder / f"{rank}.json").write_text(json.dumps(report))
dist.destroy_process_group()
