"""A small dataset with awkward names, and what a source must keep when it lies elsewhere."""

import zipfile

import pinfeed as pf
from generated.pictures import write_noise

# In torchvision's order, which is not that of whole paths.
IMAGES = [
    "cat/1.jpg",
    "cat/z.JPG",
    "cat/a/2.jpg",
    "cat/a-b/3.jpg",
    "cat/a/b/4.jpg",
    "cat-big/a b+c%20&=#?.jpg",
    "chèvre/é.jpg",
]
NO_SAMPLES = ["stray.jpg", "cat/.hidden.jpg", "cat/.git/1.jpg", "__MACOSX/cat/1.jpg", "cat/x.txt"]


def write_dataset(root):
    for i, name in enumerate(IMAGES + NO_SAMPLES):
        write_noise(root / name, 8 + i, 9)
    return root


def zip_folder(folder, archive, inside="", method=zipfile.ZIP_STORED):
    with zipfile.ZipFile(archive, "w", method) as out:
        for path in sorted(folder.rglob("*"), reverse=True):
            out.write(path, inside + str(path.relative_to(folder)))
    return archive


def loader_of(source, **options):
    return pf.Loader(source, batch_size=1, layout="nhwc", shuffle=True, seed=3, **options)


def delivered(batches):
    return [[part.tobytes() for part in batch] for batch in batches]


def assert_same_dataset(source, local):
    """The same classes, samples and order, and a checkpoint of one resumes in the other."""
    assert (len(source), source.classes, source.labels) == (len(local), local.classes, local.labels)
    with loader_of(local) as loader:
        batches = iter(loader)
        expected = delivered([next(batches)])
        checkpoint = loader.state_dict()
        expected += delivered(batches)
    with loader_of(source) as loader:
        assert delivered(loader) == expected
    with loader_of(source) as loader:
        loader.load_state_dict(checkpoint)
        assert delivered(loader) == expected[1:]
