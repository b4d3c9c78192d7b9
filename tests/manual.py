"""What the README and the pages under docs/ tell a user to type."""

import re
import shlex

from synthetic import ROOT

PAGES = sorted(path.relative_to(ROOT).as_posix() for path in (*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md")))


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.S)


def lines(page):
    """Each command of the page's shell blocks, but for synopses."""
    parts = re.split("\n|&&", "".join(blocks(page, "sh")).replace("\\\n", " "))
    return [shlex.split(part, comments=True) for part in parts if part.strip() and "[--" not in part]


def commands(page):
    """The arguments of each `newszoo` command."""
    return [words[1:] for words in lines(page) if words[:1] == ["newszoo"]]
