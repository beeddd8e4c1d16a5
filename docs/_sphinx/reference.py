"""The reference as Markdown, from the docstrings of the public names."""

import inspect
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any, get_args

from glassexplore.settings.base import Settings
from glassexplore.support.public_api import MODULE_PATHS, find_public_name, load_public_objects

# The pages of the top-level names: each one's title, and the subpackages that define its names.
PAGES = {
    "frames": ("Frames and files", ["particles", "formats"]),
    "simulate": ("Simulators", ["simulate"]),
    "measure": ("Measures and features", ["measure", "mechanics", "features"]),
    "learn": ("Models", ["learn"]),
    "analysis": ("Your own runs", ["analysis"]),
    "studies": ("The papers' results", ["studies", "figures"]),
    "show": ("Pictures, pages and errors", ["plots", "ui", "support"]),
}
MODULE_PATHS_PAGE = "modules", "Imported from a module"
PROPERTIES = (property, cached_property)


def format_overview() -> str:
    """A table of the public names, by page."""
    rows = [
        f"| [{title}](reference/{stem}.md) | {_summarize_page(names)} |"
        for stem, (title, names) in _group_by_page().items()
    ]
    returned = "| [What these return](reference/returned.md) | models, reports and analyses |"
    return "\n".join(["| page | names |", "|---|---|", *rows, returned])


def format_pages() -> dict[str, str]:
    """The text of each page, by the stem of its file."""
    parts = {
        stem: [f"# {title}", *map(_format_entry, names)]
        for stem, (title, names) in _group_by_page().items()
    }
    parts["returned"] = ["# What these return", "You get these objects from the calls before."]
    for kind in sorted(_find_returned_classes(), key=lambda kind: kind.__name__):
        parts["returned"] += [
            f"## {kind.__name__}",
            _format_docstring(kind),
            *_format_members(kind, kind.__name__),
        ]
    return {stem: "\n\n".join(part) + "\n" for stem, part in parts.items()}


def _group_by_page() -> dict[str, tuple[str, list[str]]]:
    """The title and the dotted names of each page. An object is listed under its preferred name."""
    stems = {package: stem for stem, (_, packages) in PAGES.items() for package in packages}
    grouped: dict[str, tuple[str, list[str]]] = {s: (title, []) for s, (title, _) in PAGES.items()}
    for name, value in load_public_objects().items():
        first, *rest = name.split(".")[1:]
        if name != find_public_name(value):
            continue
        if name in MODULE_PATHS:
            stem, title = MODULE_PATHS_PAGE
        elif rest or inspect.ismodule(value):
            stem, title = f"gx-{first}", f"gx.{first}"
        else:
            stem, title = stems[value.__module__.split(".")[1]], ""
        grouped.setdefault(stem, (title, []))[1].append(name)
    return grouped


def _summarize_page(names: list[str]) -> str:
    first = load_public_objects()[names[0]]
    if inspect.ismodule(first):
        return inspect.getdoc(first).splitlines()[0]
    return ", ".join(f"{{py:obj}}`~{name}`" for name in names)


def _format_entry(name: str) -> str:
    value = load_public_objects()[name]
    if inspect.ismodule(value):
        return _format_docstring(value)
    heading = f"## {name.rpartition('.')[2]}\n\n"
    if not (inspect.isclass(value) or inspect.isroutine(inspect.unwrap(value))):
        return heading + _format_directive("data", name, [f"`{value!r}`"], 5)
    synonyms = [
        f"Also `{other}`."
        for other, same in load_public_objects().items()
        if same is value and other != name
    ]
    body = [_format_docstring(value), *_format_keyword_tables(value), *synonyms]
    if inspect.isclass(value):
        body += _format_members(value)
    role = "class" if inspect.isclass(value) else "function"
    return heading + _format_directive(role, name + _format_signature(value), body, 5)


def _format_directive(role: str, head: str, body: list[str], fence: int) -> str:
    ticks = "`" * fence
    return "\n\n".join([f"{ticks}{{py:{role}}} {head}", *body, ticks])


def _format_members(kind: type, owner: str = "") -> Iterator[str]:
    for name in dir(kind):
        member = inspect.getattr_static(kind, name)
        function = member.fget if isinstance(member, property) else getattr(member, "func", member)
        is_ours = str(getattr(function, "__module__", "")).startswith("glassexplore")
        if name.startswith("_") or not is_ours:
            continue
        head, shown = f"{owner}.{name}".lstrip("."), getattr(kind, name)
        if isinstance(member, PROPERTIES):
            yield _format_directive("property", head, [_format_docstring(shown)], 4)
        elif inspect.isroutine(shown):
            role = "classmethod" if isinstance(member, classmethod) else "method"
            yield _format_directive(
                role, head + _format_signature(shown), [_format_docstring(shown)], 4
            )


def _format_signature(thing: Any) -> str:
    """Without annotations, which editors show and which would bury the names here."""
    if inspect.isclass(thing) and issubclass(thing, Exception):
        return ""
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(thing).parameters.values()
        if parameter.name != "self"
    ]
    return re.sub(r"<function (\w+) at \w+>", r"\1", str(inspect.Signature(parameters)))


def _format_docstring(thing: Any) -> str:
    """A docstring with its examples fenced and its mentions of public names linked."""
    paragraphs = []
    for paragraph in (inspect.getdoc(thing) or "").split("\n\n"):
        if paragraph.startswith(">>>"):
            paragraphs.append(f"```pycon\n{paragraph}\n```")
        else:
            paragraph = re.sub(r"^(Units|Limits):", r"**\1:**", paragraph)
            paragraphs.append(re.sub(r"`gx\.([\w.]+)`", r"{py:obj}`glassexplore.\1`", paragraph))
    return "\n\n".join(paragraphs)


def _format_keyword_tables(thing: Any) -> Iterator[str]:
    """A table for each class of settings that the docstring names, from its declaration."""
    for name in dict.fromkeys(re.findall(r"`(\w+Settings)`", inspect.getdoc(thing))):
        settings = _find(name)
        rows = [
            f"| `{key}` | {_format_bounds(settings.param[key])} | {settings.param[key].doc or ''} |"
            for key in inspect.signature(thing).parameters
            if key in settings.get_names()
        ]
        if rows:
            yield "\n".join([f"| `{name}` | range | meaning |", "|---|---|---|", *rows])


def _find(name: str, parent: type = Settings) -> Any:
    children = parent.__subclasses__()
    matches = (child if child.__name__ == name else _find(name, child) for child in children)
    return next(filter(None, matches), None)


def _format_bounds(setting: Any) -> str:
    if getattr(setting, "objects", None):
        return ", ".join(f"`{choice}`" for choice in setting.objects)
    low, high = getattr(setting, "bounds", None) or (None, None)
    if low is None or (high or 0) > 1e12:
        return ""
    if high is None:
        return f"{'from' if getattr(setting, 'inclusive_bounds', [True])[0] else 'over'} {low:,}"
    return f"{low:,} to {high:,}"


def _find_returned_classes() -> set[type]:
    """Our classes that public functions return, but that have no public name."""
    public = list(load_public_objects().values())
    functions = [value for value in public if callable(value) and not inspect.isclass(value)]
    hints = [inspect.signature(function).return_annotation for function in functions]
    return {
        kind
        for hint in hints
        for kind in (hint, *get_args(hint))
        if inspect.isclass(kind) and kind.__module__.startswith("glassexplore")
        if kind not in public
    }
