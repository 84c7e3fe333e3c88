"""A listing reads like the clean file however it was saved, or the error says what to do."""

import csv
import io
import json
import math
import random

import pytest

import pinfeed as pf
from generated.listings import field, opened, paths, plant
from optional import require

NAMES = ["x/a.jpg", "x/my café.JPG", "b.png"]
ROWS = "x/a.jpg,3\nx/my café.JPG,0\nb.png,12\n"
CLEAN = "path,label\n" + ROWS
ENCODINGS = ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
FORMS = {
    **{encoding: CLEAN.encode(encoding) for encoding in ENCODINGS},
    **{f"ending {end!r}": CLEAN.replace("\n", end) for end in ["\r\n", "\r", "\r\r\n", ",,\n"]},
    **{f"between {gap!r}": CLEAN.replace(",", gap) for gap in [*";\t| ", " , ", "   "]},
    **{f"bare {gap!r}": ROWS.replace(",", gap) for gap in ",;\t "},
    **{f"title {gap!r}": "Our images, by class\n\n" + CLEAN.replace(",", gap) for gap in ",;\t "},
    **{header: f"{header}\n{ROWS}" for header in ["File Name,CLASS", "Datei,Art", "0,1"]},
    "padded title": "Images,\n,\n" + CLEAN,
    "count above": "3\n" + ROWS.replace(",", " "),
    "comment header": "# " + CLEAN.replace(",", " "),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "quotes": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "blank rows": CLEAN.replace("\n", "\n\n , \n"),
    "blank column": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "index": ",path,y\n0,x/a.jpg,3\n1,x/my café.JPG,0\n2,b.png,12",
    "bare index": "0,x/a.jpg,3\n1,x/my café.JPG,0\n2,b.png,12",
    "label first": "3;x/a.jpg\n0;x/my café.JPG\n12;b.png",
    "repeated header": CLEAN.replace("b.png", "path,label\nb.png"),
    "backslashes": CLEAN.replace("/", "\\"),
    "3.0": ROWS.replace("\n", ".0\n"),
    "3,0": ROWS.replace(",", ";").replace("\n", ",0\n"),
}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("listings")
    plant(root, *NAMES, "a.jpg", "b.jpg", "1.jpg", "Smith, J.jpg")
    return root


@pytest.mark.parametrize("form", FORMS)
def test_reads_like_the_clean_file(root, form):
    source = opened(root, FORMS[form])
    assert (paths(source, root), source.labels) == (NAMES, [3, 0, 12])


@pytest.mark.parametrize("names", [["x/my café.JPG"], ["Smith, J.jpg"], NAMES])
@pytest.mark.parametrize("header", ["", "path\n"])
def test_paths_alone_are_not_split(root, names, header):
    source = opened(root, header + "\n".join(names))
    assert (paths(source, root), source.labels) == (names, None)


def test_labels_may_have_spaces_or_look_like_headers(root):
    assert opened(root, "a.jpg sea lion\nb.jpg cat\n").classes == ["cat", "sea lion"]
    assert opened(root, "a.jpg,image\nb.jpg,label\n").classes == ["image", "label"]


def test_names_that_only_seem_close_or_missing_are_classes(root):
    source = opened(root, "a.jpg,None\nb.jpg,\uff41\nb.png,\uff42\n1.jpg,\uff76\n")
    assert source.labels == [0, 1, 2, 3]


def test_pythons_nan_in_json_is_a_missing_number(root):
    rows = [{"path": "a.jpg", "label": '"NaN\\', "x": math.nan}, {"path": "b.jpg", "label": "b"}]
    rows[1]["x"] = 0.5
    source = opened(root, "\n".join(map(json.dumps, rows)))
    assert source.classes == ['"NaN\\', "b"]
    assert field(source, "column:x") == pytest.approx([math.nan, 0.5], nan_ok=True)


def test_every_extension_of_a_folders_images_marks_a_path(root):
    assert opened(root, "gone.MPO 1\ngone.apng 2\ngone.dib 3\n").labels == [1, 2, 3]


def test_splits_and_objects_are_not_taken_for_labels(root):
    assert opened(root, "path,split\na.jpg,train\nb.jpg,val\n").labels is None
    assert opened(root, "path,fold,breed\na.jpg,0,pug\n").classes == ["pug"]
    assert opened(root, '{"file_name": "a.jpg", "objects": {"bbox": []}}').labels is None


def test_celebas_header_lacks_the_first_name(root):
    source = opened(root, "2\nBald Male \na.jpg -1  1\nb.jpg  1 -1\n", label_column="Male")
    assert source.labels == [1, -1]


def test_numbers_as_spreadsheets_show_them(root):
    source = opened(root, "path;label\na.jpg;\u22120,5\nb.jpg;1\xa0250,75\nb.png;2.000,5\n")
    assert field(source) == [-0.5, 1250.75, 2000.5]


@pytest.mark.parametrize("gap", ",;\t")
def test_a_blank_label_column_leaves_the_source_unlabelled(root, gap):
    source = opened(root, f"id{gap}label\n1{gap}\n", path_template="{}.jpg")
    assert (field(source, "column:id"), source.labels) == (["1"], None)


AMBIGUOUS = [
    ("path;label\na.jpg;1,250\n", "line 2.*decimal=", {"decimal": ","}, [1.25]),
    ("path;label\na.jpg;1.250\n", "line 2.*decimal=", {"decimal": ","}, [1250]),
    ('path,label\na.jpg,"1,5"\n', "line 2.*decimal=", {"decimal": ","}, [1.5]),
    ("path,u,v\na.jpg,1,2\n", "line 1.*label_column=", {"label_column": "v"}, [2]),
    ("a.jpg 1 2\n", "line 1.*label_column=", {"label_column": [1, 2]}, [[1, 2]]),
    ("u,v,y\na.jpg,b.jpg,1\n", "line 1.*path_column=", {"path_column": "v"}, [1]),
    ("a.jpg,1\nb.jpg,l\n", "line 2.*label_type=", {"label_type": "class"}, [0, 1]),
    ("a.jpg,5%\nb.jpg,6%\n", "line 1.*label_type=", {"label_type": "class"}, [0, 1]),
    ("a.jpg,cat\nb.jpg,Cat\n", "line 2.*label_type=", {"label_type": "class"}, [1, 0]),
    ("a.jpg,cat\nb.jpg,cat.\n", "line 2.*label_type=", {"label_type": "class"}, [0, 1]),
    *[
        (f"a.jpg,a Z1\nb.jpg,{twin}\n", "line 2.*nearly.*label_type=", {"label_type": "class"},
         [int(twin < "a Z1"), int(twin > "a Z1")])
        for twin in ["\uff41\u3000\uff3a\uff11", "a\xa0Z1", "a  Z1", "a Z1\u200b"]
    ],
    ('{"path":"a.jpg","y":"a"}\n{"path":"b.jpg","y":"a\\u0000"}', "line 2.*label_type=",
     {"label_type": "class"}, [0, 1]),
    ("a.jpg,cat\nb.jpg,NA\n", "line 2.*missing.*label_type=", {"label_type": "class"}, [1, 0]),
    ("path\tx\tlabel\na.jpg\t0,5\t3.000\n", "line 2.*decimal=", {"decimal": ","}, [3000]),
    ("a.jpg;['x', 'y']\n", "line 1.*a list.*label_type=", {"label_type": "text"}, ["['x', 'y']"]),
    ("a.jpg 1,2\n", "line 1.*decimal=", {"decimal": ","}, [pytest.approx(1.2)]),
    ('{"path": "a.jpg", "label": "1,5"}', "line 1.*decimal=", {"decimal": ","}, [1.5]),
    ("a.jpg,あ\n".encode("shift_jis").replace(b"\x82", b"\x90"), "line 1.*encoding=",
     {"encoding": "shift_jis"}, [0]),
]  # fmt: skip


@pytest.mark.parametrize(("content", "words", "remedy", "labels"), AMBIGUOUS)
def test_the_named_argument_settles_what_is_ambiguous(root, content, words, remedy, labels):
    with pytest.raises(pf.SourceError, match=words):
        opened(root, content)
    assert field(opened(root, content, **remedy)) == labels


def test_a_first_id_with_no_file_is_not_dropped_as_a_header(root):
    with pytest.raises(pf.SourceError, match=r"line 1.*header="):
        opened(root, "2,cat\n1,dog\n", path_template="{}.jpg")
    assert len(opened(root, "2,cat\n1,dog\n", path_template="{}.jpg", header=False)) == 2


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "no images"),
        ("path,label\n", "no images"),
        (b"PK\3\4", "save it as CSV"),
        (CLEAN + "a.jpg,\n", "line 5: the label .* is missing"),
        (CLEAN + "a.jpg,NaN\n", "line 5: the label .* is missing"),
        (CLEAN + ",1\n", "line 5: the path .* is empty"),
        (CLEAN + "a.jpg,0,5\n", "line 5: it has 3 cells"),
        (CLEAN + "Total,15\n", "line 5: 'Total' is neither"),
        (CLEAN + 'a.jpg,"1\n', "line 5: a quote is never closed"),
        ('path,text\nb.png,x\na.jpg,"x\nb.jpg,y"\n', "line 3: a quote is still open"),
        ('text\tpath\nx\tb.png\n"x\ta.jpg\n12"\tb.jpg\n', "line 3: a quote is still open"),
        ('{"path": "a.jpg"}\n{"path": \n', "line 2: .* not valid JSON"),
        ('[{"path": "a.jpg"}]', "line 1: .* one whole object on each line"),
        ('# train\n{"path": "a.jpg"}\n', "line 1: '# train' is not valid JSON"),
        ('// train\n{"path": "a.jpg"}\n', "line 1: '// train' is not valid JSON"),
        ('{"path": ' + "[" * 999, "levels of nesting"),
    ],
)
def test_faults_are_named_with_their_line(root, content, words):
    with pytest.raises(pf.SourceError, match=words):
        opened(root, content)


@pytest.mark.parametrize(
    "content",
    [
        'id,text\nx1,good\nx2,"big\nx3,a screen of 12"\n',
        'id\ttext\n1\tgood\n2\t"big\n3\ta screen of 12"\n',
        'text;id\ngood;x1\n"big;x2\na screen of 12";x3\n',
    ],
)
def test_stray_quotes_swallow_no_bare_id(tmp_path, content):
    plant(tmp_path, *(f"{prefix}{number}.png" for prefix in ("", "x") for number in (1, 2, 3)))
    with pytest.raises(pf.SourceError, match=r"line 3: .* names another file"):
        opened(tmp_path, content, path_template="{}.png")


def test_a_caption_of_several_lines_may_hold_a_number_that_is_an_id(tmp_path):
    plant(tmp_path, "1.png", "2.png")
    source = opened(tmp_path, 'id,text\n1,"sold:\n2,500 cats"\n2,a dog\n', path_template="{}.png")
    assert field(source) == ["sold:\n2,500 cats", "a dog"]


def by_csv(table, rng):
    out = io.StringIO(newline="")
    writer = csv.writer(
        out,
        delimiter=rng.choice(",;\t|"),
        quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]),
    )
    writer.writerows([table, *zip(*table.values(), strict=True)])
    return out.getvalue()


def by_pandas(table, rng):
    sep, decimal = rng.choice([",.", ";.", ";,", "\t.", "\t,"])
    frame = require("pandas").DataFrame(table)
    return frame.to_csv(sep=sep, decimal=decimal, index=rng.random() < 0.5)


def by_pandas_json(table, rng):
    frame = require("pandas").DataFrame(table)
    return frame.to_json(orient="records", lines=True, force_ascii=rng.random() < 0.5)


@pytest.mark.parametrize("write", [by_csv, by_pandas, by_pandas_json])
def test_what_other_writers_save_comes_back(tmp_path, write):
    rng = random.Random(0)

    def word(letters="ab é,;|\"'€\t"):
        return "w" + "".join(rng.choices(letters, k=rng.randrange(6))) + "z"

    for _ in range(60):
        count = rng.randint(1, 6)
        makers = {
            "path": lambda: word() + ".jpg",
            "label": word,
            "note": lambda: word('a ,;"\n\t'),
            "n": lambda: rng.randint(-9999, 9999),
            "x": lambda: rng.randint(-4000, 4000) / 4,
        }
        order = rng.sample(list(makers), len(makers))
        table = {name: [makers[name]() for _ in range(count)] for name in order}
        plant(tmp_path, *table["path"])
        content = write(table, rng)
        source = opened(tmp_path, content.encode(rng.choice(["utf-8", *ENCODINGS])))
        assert source.classes == sorted(set(table["label"])), content
        assert [source.classes[label] for label in source.labels] == table["label"], content
        assert paths(source, tmp_path) == table["path"], content
        for name in ["note", "n", "x"]:
            assert field(source, f"column:{name}") == table[name], content
