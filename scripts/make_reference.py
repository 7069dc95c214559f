"""Write the two reference pages from the code: python scripts/make_reference.py"""

import enum
import functools
import inspect
import re
import textwrap
from pathlib import Path

import click

import glimpsekit as gk
from glimpsekit.cli.main import program

DOCS = Path(__file__).parents[1] / "docs"
NOTICE = "`scripts/make_reference.py` writes this page from the code."


def commands(command, parent=None, name="glimpsekit"):
    settings = {**command.context_settings, "terminal_width": 100, "max_content_width": 100}
    context = click.Context(command, parent, name, **settings)
    yield f"## {context.command_path}\n\n```text\n{command.get_help(context)}\n```"
    if isinstance(command, click.Group):
        for child in command.list_commands(context):
            yield from commands(command.get_command(context, child), context, child)


def call(name, function):
    """The call with its defaults. Annotations are left to the editor: Pythons print them apart."""
    parameters = [
        one.replace(annotation=one.empty)
        for one in inspect.signature(function).parameters.values()
        if one.name != "self"
    ]
    text = re.sub(r"<[^<>]*>", "...", f"{name}{inspect.Signature(parameters)}")
    return textwrap.fill(text, 100, subsequent_indent="    ", break_long_words=False)


def members(kind):
    for name in dir(kind):
        owner = next((base for base in kind.__mro__ if name in vars(base)), object)
        if name.startswith("_") or not owner.__module__.startswith("glimpsekit"):
            continue
        member = vars(owner)[name]
        if isinstance(member, classmethod | staticmethod) or inspect.isfunction(member):
            yield " ".join(call(name, getattr(kind, name)).split()), inspect.getdoc(member)
        elif isinstance(member, property | functools.cached_property):
            yield name, member.__doc__


def entry(name, value):
    lines = [f"### {name}"]
    made_by_us = inspect.isfunction(value.__init__) and not isinstance(value, enum.EnumType)
    if inspect.isfunction(value) or made_by_us:
        lines.append(f"```text\n{call(name, value)}\n```")
    lines.append(inspect.cleandoc(value.__doc__ or ""))
    listed = (
        f"- `{head}`" + (f": {' '.join(text.split())}" if text else "")
        for head, text in (members(value) if inspect.isclass(value) else ())
    )
    return "\n\n".join(filter(None, [*lines, "\n".join(listed)]))


def python():
    """The top level, then each package's names that the top level lacks."""
    seen = set()
    packages = [name for name in gk.__all__ if inspect.ismodule(getattr(gk, name))]
    for prefix, module in [("gk", gk), *((f"gk.{name}", getattr(gk, name)) for name in packages)]:
        yield f"## {prefix}\n\n{inspect.getdoc(module)}"
        for name in sorted(module.__all__):
            value = getattr(module, name)
            if (inspect.isfunction(value) or inspect.isclass(value)) and value not in seen:
                seen.add(value)
                yield entry(f"{prefix}.{name}", value)


def pages():
    return {
        "reference-commands.md": "\n\n".join(["# Command reference", NOTICE, *commands(program)]),
        "reference-python.md": "\n\n".join(["# Python reference", NOTICE, *python()]),
    }


if __name__ == "__main__":
    for page, content in pages().items():
        (DOCS / page).write_text(content + "\n", encoding="utf-8")
