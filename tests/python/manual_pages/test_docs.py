"""The manual's code runs, its links lead somewhere, and it names all that is public."""

import ast
import inspect
import itertools
import os
import re
import shlex
import subprocess

import pytest
from manual_data import write_datasets

import pinfeed as pf
from conftest import DEVICES
from manual import PAGES, ROOT, Page, compile_cpp_blocks
from optional import require
from pinfeed import _cli

MANUAL = "\n".join(page.text for page in PAGES)


def each_page(language=None, but=None):
    pages = [page for page in PAGES if language is None or page.code(language)]
    return pytest.mark.parametrize("page", [page for page in pages if str(page) != but], ids=str)


class ForThisMachine(ast.NodeTransformer):
    """Ends each loop after two turns, and uses the CPU where there is no GPU."""

    def visit_Constant(self, node):
        if node.value == "cuda" and "cuda" not in DEVICES:
            node.value = "cpu"
        return node

    def visit_For(self, node):
        self.generic_visit(node)
        node.iter = ast.Call(ast.Name("_islice", ast.Load()), [node.iter, ast.Constant(2)], [])
        return node


def recording(made, init):
    def record(self, *arguments, **options):
        init(self, *arguments, **options)
        made.append(self)

    return record


@pytest.fixture(scope="module")
def datasets(tmp_path_factory):
    root = tmp_path_factory.mktemp("manual")
    write_datasets(root)
    return root


@each_page()
def test_every_block_is_checked_or_is_plainly_not_code(page):
    unknown = [
        f"line {block.line}: {block.language!r}"
        for block in page.blocks
        if block.language not in ("python", "cpp", "sh", "text") and not block.is_fragment
    ]
    assert not unknown, "use a language that is checked, or open it with a comment: 'A fragment'"
    assert not re.search(r"\n\n {4}|```|~~~", page.prose), "a block is indented or is not closed"


@each_page("python", but="docs/tutorial.md")  # which test_tutorial.py follows
def test_the_python_runs_from_top_to_bottom(page, datasets, monkeypatch):
    require("torchvision")
    monkeypatch.chdir(datasets)
    loaders, sources = [], []
    monkeypatch.setattr(pf.Loader, "__init__", recording(loaders, pf.Loader.__init__))
    for source in pf.ImageFolder.__base__.__subclasses__():
        monkeypatch.setattr(source, "__init__", recording(sources, source.__init__))

    names = {"__name__": "example", "_islice": itertools.islice}
    for block in page.code("python"):
        tree = ast.parse("\n" * (block.line - 1) + block.code, page.path)
        tree = ast.fix_missing_locations(ForThisMachine().visit(tree))
        exec(compile(tree, page.path, "exec"), names)

    # Some examples only make a loader or a source, which reads next to nothing.
    for loader in loaders:
        with loader:
            if loader.stats()["batches"] == 0:
                assert next(iter(loader))
    for source in sources:
        with pf.Loader(source, batch_size=1) as loader:
            assert sum(1 for _ in loader) == len(source) > 0


def test_the_cpp_compiles():
    result = compile_cpp_blocks(PAGES)
    assert result.returncode == 0, result.stderr


def commands_of(page, program):
    """The arguments of each call, up to any pipe or redirection."""
    for block in page.code("sh"):
        for line in block.code.replace("\\\n", " ").splitlines():
            lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
            lexer.whitespace_split = True
            for _, words in itertools.groupby(lexer, lambda word: word[:1] in tuple("|&;<>()")):
                call = list(itertools.dropwhile(lambda word: re.match(r"\w+=", word), words))
                if call[1:2] == ["-m"]:
                    call = call[2:]
                if call and os.path.basename(call[0]) == program:
                    yield call[1:]


@each_page("sh")
def test_the_commands_parse(page, monkeypatch):
    for block in page.code("sh"):
        subprocess.run(["bash", "-n"], input=block.code, text=True, check=True)

    targets = re.findall(r"(?m)^([\w-]+):", (ROOT / "Makefile").read_text())
    for arguments in commands_of(page, "make"):
        assert {word for word in arguments if re.fullmatch(r"[a-z][\w-]*", word)} <= set(targets)

    for command in _cli._COMMANDS.values():
        monkeypatch.setattr(command, "run", lambda arguments: 0)
    for arguments in commands_of(page, "pinfeed"):
        try:
            status = _cli.main(arguments)
        except SystemExit as stop:  # argparse's way to refuse, and to end after --help
            status = stop.code
        assert status == 0, arguments


@each_page()
def test_the_links_lead_somewhere(page):
    def is_dead(link):
        name, _, anchor = link.partition("#")
        target = page.path.parent / name if name else page.path
        return not target.exists() or (anchor != "" and anchor not in Page(target).anchors())

    assert [link for link in page.links() if "://" not in link and is_dead(link)] == []


@each_page()
def test_the_names_and_source_files_in_the_prose_exist(page):
    assert set(re.findall(r"\bpf\.(\w+)", page.prose)) <= {*pf.__all__, "__version__"}
    folders = "|".join(path.parent.name for path in ROOT.glob("*/CMakeLists.txt"))
    paths = re.findall(rf"`((?:{folders}|include|cmake|scripts|examples)/[\w./-]*)`", page.prose)
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_all_that_is_public_has_a_place():
    members = [name for name in vars(pf.Loader) if not name.startswith("_")]
    names = [*pf.__all__, *members, *inspect.signature(pf.Loader).parameters]
    assert [name for name in names if not re.search(rf"[`.(]{name}\b", MANUAL)] == []
    headers = [path.relative_to(ROOT) for path in ROOT.glob("include/**/*.h")]
    assert headers and [header for header in headers if str(header) not in MANUAL] == []
    pages = {str(page.path.relative_to(ROOT)) for page in PAGES[1:]}
    assert pages <= set(PAGES[0].links())
