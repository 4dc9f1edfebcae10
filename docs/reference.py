"""An MkDocs hook that writes the reference pages from the command's help and the library's docstrings."""

import inspect
import re
from typing import Any

import click
from mkdocs.structure.files import File

import popvec
from popvec.cli.running import command_names, load_command
from popvec.sklearn import TextVectorizer

_MADE_BY_POPVEC = (".Corpus", ".Findings", ".Model")  # users never call these classes


def on_files(files: Any, config: Any) -> None:
    files.append(File.generated(config, "commands.md", content=_commands()))
    files.append(File.generated(config, "library.md", content=_library()))


def _commands() -> str:
    parts = ["# Commands"]
    for command in (load_command(name) for name in command_names()):
        context = click.Context(command, info_name=f"popvec {command.name}", terminal_width=110)
        parts += [f"## {command.name}", f"```text\n{command.get_help(context)}\n```"]
    return "\n\n".join(parts)


def _library() -> str:
    parts = ["# Library"]
    public = {name: getattr(popvec, name) for name in popvec.__all__} | {"sklearn.TextVectorizer": TextVectorizer}
    for name, thing in sorted(public.items(), key=lambda item: (inspect.isclass(item[1]), _is_raised(item[1]))):
        parts += _entry("##", f"popvec.{name}", thing)
        for inner, member in inspect.getmembers(thing) if inspect.isclass(thing) else ():
            module = getattr(getattr(member, "fget", member), "__module__", "")
            if not inner.startswith("_") and module.startswith("popvec") and not _is_internal(member):
                parts += _entry("###", f"{thing.__name__}.{inner}", member)
    return "\n\n".join(parts)


def _entry(level: str, name: str, thing: Any) -> list[str]:
    parts = [f"{level} {name}"]
    if callable(thing) and not _is_raised(thing) and not name.endswith(_MADE_BY_POPVEC):
        signature = inspect.signature(thing)
        bare = [p.replace(annotation=p.empty) for p in signature.parameters.values() if p.name != "self"]
        parts.append(f"```python\n{name.rpartition('.')[2]}{inspect.Signature(bare)}\n```")
    parts.append(inspect.getdoc(thing) or "")
    returned = getattr(thing, "__annotations__", {}).get("return")
    if hasattr(row := next(iter(getattr(returned, "__args__", ())), None), "_fields"):
        described = re.sub(rf"^{row.__name__}\(.*", "", inspect.getdoc(row) or "")
        parts.append(f"Each row has {', '.join(f'`{field}`' for field in row._fields)}. {described}")
    return parts


def _is_raised(thing: Any) -> bool:
    return inspect.isclass(thing) and issubclass(thing, Exception)


def _is_internal(member: Any) -> bool:
    return (inspect.getdoc(member) or "").startswith("Internal:")
