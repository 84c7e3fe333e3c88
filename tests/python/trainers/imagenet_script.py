"""Trains and validates as PyTorch's ImageNet example does, and saves what each rank saw.

usage: imagenet_script.py DATA OUT RANK WORLD_SIZE
"""

import sys

import torch
import torch.distributed as dist
from torch import nn
from torch.utils.data import DataLoader
from torch.utils.data.distributed import DistributedSampler
from torchvision import datasets, transforms

data, out, rank, world_size = sys.argv[1], sys.argv[2], int(sys.argv[3]), int(sys.argv[4])
torch.manual_seed(0)
model = nn.Sequential(nn.Conv2d(3, 4, 3), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(4, 3))
finish = [transforms.ToTensor(), transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])]
augment = [transforms.RandomResizedCrop(24), transforms.RandomHorizontalFlip()]
train_set = datasets.ImageFolder(data, transforms.Compose(augment + finish))
val_set = datasets.ImageFolder(
    data, transforms.Compose([transforms.Resize(32), transforms.CenterCrop(24), *finish])
)
train_sampler = val_sampler = None
if world_size > 1:
    dist.init_process_group("gloo", f"file://{out}/group", rank=rank, world_size=world_size)
    model = nn.parallel.DistributedDataParallel(model)
    train_sampler = DistributedSampler(train_set)
    val_sampler = DistributedSampler(val_set, shuffle=False, drop_last=True)

common = {"batch_size": 2, "num_workers": 1, "pin_memory": True}
train = DataLoader(train_set, shuffle=train_sampler is None, sampler=train_sampler, **common)
val = DataLoader(val_set, shuffle=False, sampler=val_sampler, **common)
optimizer = torch.optim.SGD(model.parameters(), 0.1)
seen = {"train": [], "val": []}
for epoch in range(2):
    if train_sampler:
        train_sampler.set_epoch(epoch)
    seen["train"].append([])
    for images, labels in train:
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(images.to("cpu", non_blocking=True)), labels).backward()
        optimizer.step()
        seen["train"][-1] += labels.tolist()

    seen["val"] += list(val)
    covered = len(val.sampler) * world_size
    if covered < len(val.dataset):
        tail = torch.utils.data.Subset(val.dataset, range(covered, len(val.dataset)))
        seen["val"] += list(DataLoader(tail, shuffle=False, **common))

torch.save(seen, f"{out}/{rank}.pt")
if world_size > 1:
    dist.destroy_process_group()
