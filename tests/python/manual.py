"""The README and the pages under docs/: their blocks of code, their headings and their prose."""

import os
import re
import shlex
import subprocess
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
FENCE = re.compile(r"^( *)```(.*)\n((?s:.*?))^\1```$", re.MULTILINE)


class Block(NamedTuple):
    language: str
    line: int
    code: str

    @property
    def is_fragment(self):
        """The mark is a comment, so that readers see it too."""
        return re.match(r"(#|//).*\bfragment\b", self.code) is not None


class Page:
    def __init__(self, path):
        self.path = path
        self.text = path.read_text(encoding="utf-8")
        self.prose = FENCE.sub("", self.text)
        self.blocks = [
            Block(
                found[2].strip(),
                self.text.count("\n", 0, found.start(3)) + 1,
                re.sub(f"(?m)^{found[1]}", "", found[3]),
            )
            for found in FENCE.finditer(self.text)
        ]

    def __str__(self):
        return "/".join(self.path.parts[-2:]) if self.path.parent != ROOT else self.path.name

    def code(self, language):
        return [b for b in self.blocks if b.language == language and not b.is_fragment]

    def links(self):
        return re.findall(r'(?:\]\(|<img src=")([^)"\s]+)', self.prose)

    def anchors(self):
        """As GitHub makes them."""
        headings = re.findall(r"(?m)^#+ (.*)", self.prose)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def compile_cpp_blocks(pages):
    """Checks the pages' C++ against today's public headers, and gives the compiler's result."""
    includes, parts = [], []
    for page in pages:
        parts.append(f"namespace {re.sub('[^a-z]', '', page.path.stem.lower())}_page {{")
        for block in page.code("cpp"):
            includes += re.findall(r"(?m)^#include.*", block.code)
            parts += [f'#line {block.line} "{page}"', re.sub(r"(?m)^#include.*", "", block.code)]
        parts.append("}")
    assert includes
    flags = ["-std=c++20", "-fsyntax-only", "-Wall", "-Wextra", "-Werror", f"-I{ROOT / 'include'}"]
    command = [*shlex.split(os.environ.get("CXX", "c++")), *flags, "-xc++", "-"]
    return subprocess.run(
        command, input="\n".join(includes + parts), text=True, capture_output=True
    )


PAGES = [Page(path) for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]]
