"""The Python names that the manual shows exist. They are read from the manual itself."""

import ast
import importlib
import inspect
import pkgutil
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = {
    page.name: page.read_text(encoding="utf-8")
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
}
ROWS = re.findall(r"^\| `(lipdrift(?:[._][\w.]+)?)` \|(.*?)\|", PAGES["python.md"], re.MULTILINE)
PUBLIC = {module: re.findall(r"`(\w+)`", names) for module, names in ROWS}
each_page = pytest.mark.parametrize("page", PAGES)


def public(name):
    """Everything that is public under this name. Two modules have a `fit`, for example."""
    return [pkgutil.resolve_name(f"{module}:{name}") for module in PUBLIC if name in PUBLIC[module]]


def has(owner, member):
    """Whether a class has a method, a field, or an attribute that its constructor sets."""
    assigned = re.findall(r"self\.(\w+)", inspect.getsource(owner))
    return member in {*dir(owner), *getattr(owner, "__dataclass_fields__", ()), *assigned}


def test_the_table_of_public_names_lists_what_each_module_exports():
    exported = {module: sorted(importlib.import_module(module).__all__) for module in PUBLIC}
    assert {module: sorted(names) for module, names in PUBLIC.items()} == exported
    assert {"lipdrift", "lipdrift_training", "lipdrift_server"} <= set(PUBLIC)


@each_page
def test_dotted_names_and_imports_exist_even_in_snippets_that_are_not_run(page):
    # `lipdrift.v1` also names the gRPC services, and `lipdrift.bank` a key in a bank's file.
    dotted = r"`(lipdrift(?:_training|_server|_app)?(?:\.(?!v1|service`)\w+)+)`"
    names = re.findall(dotted, PAGES[page])
    for code in re.findall(r"```python\n(.*?)```", PAGES[page], re.DOTALL):
        for node in ast.walk(ast.parse(code)):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("lipdrift"):
                names += [f"{node.module}.{alias.name}" for alias in node.names]
    for name in names:
        pkgutil.resolve_name(name)  # raises, and says which name is missing


@each_page
def test_members_and_keyword_arguments_of_public_names_exist(page):
    members = re.findall(r"`([A-Z]\w+)\.([a-z]\w*)", PAGES[page])
    for name, member in members:
        assert not public(name) or any(has(owner, member) for owner in public(name)), (name, member)
    for name, arguments in re.findall(r"`(\w+)\(([^`()]*=[^`()]*)\)`", PAGES[page]):
        taken = {keyword for one in public(name) for keyword in inspect.signature(one).parameters}
        assert not taken or set(re.findall(r"(\w+)=", arguments)) <= taken, (name, arguments)


def test_the_table_of_stream_options_lists_every_option():
    (table,) = re.findall(r"^\| `StreamOptions` \|.*?\n\n", PAGES["python.md"], re.S | re.M)
    _, *listed = re.findall(r"^\| `(\w+)` \|", table, re.MULTILINE)
    assert set(listed) == set(inspect.signature(*public("StreamOptions")).parameters)
