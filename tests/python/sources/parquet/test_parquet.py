"""Parquet: layouts, columns, and files that are refused."""

import warnings

import numpy as np
import pytest

import pinfeed as pf
from generated.parquet_files import PLAIN_PAGES, expected, labelled, write_parquet
from generated.shard_files import jpeg, pixels, read
from optional import require
from pinfeed._bench import parquet_copies
from processes.snippets import run

pytestmark = pytest.mark.usefixtures("cache")

CODECS = ["none", "snappy", "zstd", "gzip"]


@pytest.fixture(scope="module")
def pa():
    return require("pyarrow")


@pytest.fixture(scope="module")
def pq():
    return require("pyarrow.parquet")


def good_rows(source):
    """The image of each sample that is not bad, by its index."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*it is replaced")
        rows = read(source, "index", "image", on_error="replace", max_errors=1000)
    return {index: image for place, (index, image) in enumerate(rows) if index == place}


@pytest.mark.parametrize("seed", range(48))
def test_any_layout_gives_what_pyarrow_reads(seed, pa, pq, tmp_path):
    random = np.random.default_rng(seed)

    def pick(*choices):
        return choices[random.integers(len(choices))]

    nullable = pick(False, True, True)
    numbers = random.integers(0, pick(2, 30), pick(1, 9, 40))
    images = [jpeg(i) for i in numbers]
    images[1:] = [None if nullable and random.random() < 0.2 else each for each in images[1:]]
    kind = pick(pa.binary(), pa.large_binary())
    if pick(False, True):
        members = [pa.field("bytes", kind, nullable), pa.field("path", pa.string())]
        kind = pa.struct(pick(members, members[::-1]))
        images = [{"bytes": each} if each or pick(False, True) else None for each in images]
    # The columns before the images have more leaves than names.
    schema = [("size", pa.struct({"w": pa.int8(), "h": pa.int8()})), ("label", pa.int64())]
    schema = pa.schema([*schema, pa.field("image", kind, nullable)])
    path = write_parquet(
        tmp_path / "a.parquet",
        pa.table([[None] * len(images), numbers, images], schema=schema),
        compression=CODECS[seed % 4],
        data_page_version=["1.0", "2.0"][seed // 4 % 2],
        use_dictionary=seed // 8 % 2 == 0,
        dictionary_pagesize_limit=pick(3000, 1 << 20),
        data_page_size=pick(1, 2000, 1 << 20),
        write_batch_size=pick(1, 4),
        row_group_size=pick(7, 100),
        write_page_index=pick(False, True),
        write_page_checksum=pick(False, True),
        write_statistics=pick(False, True),
        store_schema=pick(False, True),
    )
    table = pq.read_table(path)
    files = [each["bytes"] if isinstance(each, dict) else each for each in table[2].to_pylist()]
    source = pf.Parquet(path)
    assert source.labels == table["label"].to_pylist()
    assert good_rows(source) == {row: pixels(file) for row, file in enumerate(files) if file}


@pytest.mark.parametrize("codec", ["none", "snappy"])
@pytest.mark.parametrize("use_dictionary", [False, True])
def test_a_large_row_group_without_a_page_index(codec, use_dictionary, tmp_path):
    settings = {"compression": codec, "use_dictionary": use_dictionary, "write_batch_size": 2}
    path = write_parquet(tmp_path / "a.parquet", labelled(range(18), 1 << 20), **settings)
    assert read(pf.Parquet(path), "image", "label") == expected(range(18))


@pytest.mark.parametrize("hub_style", [False, True])
def test_the_benchmarks_copies_equal_their_folder(hub_style, folder, tmp_path):
    source = pf.ImageFolder(folder)
    files = [(folder / name, label) for name, label in read(source, "name", "label")]
    parquet_copies.write_parquet(files, tmp_path / "a.parquet", hub_style=hub_style)
    assert read(pf.Parquet(tmp_path), "image", "label") == read(source, "image", "label")


@pytest.mark.parametrize("has_bytes", [False, True])
def test_files_from_datasets_give_what_it_gives(has_bytes, folder, tmp_path):
    datasets = require("datasets")
    paths = sorted(folder.glob("*/*.jpg"))
    images = [{"bytes": p.read_bytes(), "path": p.name} if has_bytes else str(p) for p in paths]
    names = ["wolf", "ant", "moth"]
    features = {"image": datasets.Image(), "label": datasets.ClassLabel(names=names)}
    columns = {"image": images, "label": [i % 3 for i in range(10)]}
    data = datasets.Dataset.from_dict(columns, datasets.Features(features))
    for i in range(3):
        data.shard(3, i, contiguous=True).to_parquet(tmp_path / f"train-{i}.parquet")
    source = pf.Parquet(tmp_path / "train-*.parquet")
    assert source.classes == names
    rows = [(np.asarray(row["image"]).tolist(), row["label"]) for row in data]
    assert read(source, "image", "label") == rows
    assert read(source, "name") == [(p.name if has_bytes else str(p),) for p in paths]
    assert pf.Parquet(tmp_path, classes=sorted(names)).labels[:3] == [2, 0, 1]


def test_other_columns_are_fields(tmp_path):
    columns = {"jpg": [jpeg(0), jpeg(1)], "species": ["owl", "jay"], "box": [[1, 2], [3, 4]]}
    path = write_parquet(tmp_path / "a.parquet", columns | {"weight": [0.5, 2], "x": [b"", b""]})
    source = pf.Parquet(path, image="jpg", label="species")
    assert source.classes == ["jay", "owl"]
    rows = read(source, "label", "column:species", "column:box", "column:weight")
    assert rows == [(1, "owl", [1, 2], 0.5), (0, "jay", [3, 4], 2)]
    assert pf.Parquet(path, image="jpg", label=None).labels is None
    with pytest.raises(ValueError, match=r"'image'.*jpg.*species"):
        pf.Parquet(path)


def test_images_need_no_other_column_and_files_may_be_empty(pa, tmp_path):
    for i, numbers in enumerate([[], [0, 1], [], [2]]):
        images = pa.array(list(map(jpeg, numbers)), pa.binary())
        write_parquet(tmp_path / f"{i}.parquet", {"image": images})
    assert read(pf.Parquet(tmp_path), "image") == [(pixels(jpeg(i)),) for i in range(3)]
    with pytest.raises(pf.SourceError, match="no samples"):
        pf.Parquet(tmp_path / "0.parquet")


@pytest.mark.parametrize("codec", ["none", "zstd"])
def test_many_threads_share_the_blocks(codec, tmp_path):
    path = write_parquet(
        tmp_path / "a.parquet", labelled(range(200)), compression=codec, row_group_size=30
    )
    options = {"sampler": pf.BlockSampler(64), "threads": 4}
    rows = read(pf.Parquet(path), "image", "label", **options)
    assert sorted(rows, key=lambda row: row[1]) == expected(range(200)) != rows


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"compression": "brotli"}, "BROTLI.*Rewrite it"),
        ({"compression": "lz4"}, "LZ4.*Rewrite it"),
        (
            {"use_dictionary": False, "column_encoding": {"image": "DELTA_BYTE_ARRAY"}},
            "DELTA_BYTE_ARRAY.*Rewrite it",
        ),
    ],
)
def test_rare_codecs_and_encodings_are_refused(settings, reason, tmp_path):
    with pytest.raises(pf.SourceError, match=f"a.parquet.*{reason}"):
        pf.Parquet(write_parquet(tmp_path / "a.parquet", labelled([0]), **settings))


def test_lists_of_images_are_refused(tmp_path):
    with pytest.raises(TypeError, match="list of images"):
        pf.Parquet(write_parquet(tmp_path / "a.parquet", {"image": [[jpeg(0), jpeg(1)]]}))


@pytest.mark.parametrize("other", [{"image": [jpeg(0)]}, {"image": [jpeg(0)], "label": ["a"]}])
def test_files_with_unlike_columns_are_refused(other, tmp_path):
    write_parquet(tmp_path / "a.parquet", labelled([0]))
    write_parquet(tmp_path / "b.parquet", other)
    with pytest.raises(pf.SourceError, match=r"b.parquet.*unlike.*a.parquet.*'label'"):
        pf.Parquet(tmp_path)


@pytest.mark.parametrize("kept", [0, 3, 500, -1])
def test_a_file_that_is_cut_short_is_refused(kept, tmp_path):
    path = write_parquet(tmp_path / "a.parquet", labelled([0]))
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(pf.SourceError, match=r"a.parquet.*cut short"):
        pf.Parquet(path)


def test_a_damaged_page_spoils_only_its_own_rows(tmp_path):
    settings = {"write_page_checksum": True, "write_page_index": True, **PLAIN_PAGES}
    path = write_parquet(tmp_path / "a.parquet", labelled(range(12)), **settings)
    content = bytearray(path.read_bytes())
    content[200] ^= 1
    path.write_bytes(content)
    with pytest.raises(pf.SampleError, match=r"a.parquet is damaged.*checksum"):
        read(pf.Parquet(path), "image")
    good = good_rows(pf.Parquet(path))
    assert 8 <= len(good) < 12
    assert good == {i: pixels(jpeg(i)) for i in range(12 - len(good), 12)}


def test_damage_to_the_footer_is_an_error_or_harmless(tmp_path):
    path = tmp_path / "a.parquet"
    settings = {"write_page_index": True, "store_schema": False, **PLAIN_PAGES}
    whole = write_parquet(path, labelled(range(6)), compression="none", **settings).read_bytes()
    random, refused = np.random.default_rng(0), 0
    for i in range(30):
        content = bytearray(whole)
        content[-random.integers(9, 500)] ^= 1 << random.integers(8)
        (damaged := tmp_path / f"{i}.parquet").write_bytes(content)
        try:
            images = read(pf.Parquet(damaged), "image")
        except (pf.Error, ValueError, TypeError):  # the last two, if a column's name or type is hit
            refused += 1
        else:
            assert images == [(pixels(jpeg(i)),) for i in range(6)]
    assert refused > 2


def write_many_mebibytes(path, count, rows_in_a_group):
    """Each sample unpacks to a quarter of a MiB."""
    pa, pq = require("pyarrow"), require("pyarrow.parquet")
    group = pa.table(labelled(range(rows_in_a_group), 1 << 18))
    with pq.ParquetWriter(path, group.schema, compression="zstd", use_dictionary=False) as writer:
        for _ in range(count * 4 // rows_in_a_group):
            writer.write_table(group)
    return path


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_full_shuffle_of_large_blocks_is_advised_against_once(tmp_path):
    source = pf.Parquet(write_many_mebibytes(tmp_path / "a.parquet", 80, 4))

    def start_epochs(source, **options):
        with pf.Loader(source, batch_size=2, **options) as loader:
            for _ in range(2):
                next(iter(loader))

    for shuffled in [source, pf.Concat([pf.Subset(source, range(300))])]:
        with pytest.warns(UserWarning, match="about 4 images.*BlockSampler") as caught:
            start_epochs(shuffled, shuffle=True)
        assert len(caught) == 1
    start_epochs(source)
    start_epochs(source, sampler=pf.BlockSampler(64))
    small = pf.Parquet(write_many_mebibytes(tmp_path / "b.parquet", 4, 4))
    start_epochs(small, shuffle=True)


def test_memory_does_not_grow_with_the_dataset(tmp_path):
    write_many_mebibytes(tmp_path / "a.parquet", 100, 16)
    script = """
        import resource
        for copies in (2, 7):
            source = pf.Parquet([sys.argv[1]] * copies)
            with pf.Loader(source, batch_size=16, sampler=pf.BlockSampler(128)) as loader:
                print(sum(len(labels) for _, labels in loader))
            print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10)
    """
    few, few_mebibytes, many, many_mebibytes = map(int, run(script, tmp_path / "a.parquet"))
    assert (few, many) == (800, 2800)
    assert many_mebibytes - few_mebibytes < 150  # the images take 500 more
