"""Static check that source code uses only the public API."""

import ast
import inspect
import pkgutil

from glassexplore.support.public_api import PACKAGE, load_public_objects


def find_private_names(source):
    """The sorted dotted names of glassexplore that `source` uses and that are not public."""
    nodes = list(ast.walk(ast.parse(source)))
    imports = {"gx": PACKAGE}
    for node in nodes:
        if isinstance(node, ast.ImportFrom):
            imports |= {a.asname or a.name: f"{node.module}.{a.name}" for a in node.names}
        elif isinstance(node, ast.Import):
            imports |= {a.asname or a.name: a.name for a in node.names}
    names = {*imports.values()}
    private_members = set()
    for node in nodes:
        if isinstance(node, ast.Attribute):
            root, _, rest = ast.unparse(node).partition(".")
            if root in (*imports, PACKAGE) and rest.replace(".", "").isidentifier():
                names.add(f"{imports.get(root, root)}.{rest}")
            if node.attr.startswith("_") and not node.attr.endswith("__"):
                private_members.add(ast.unparse(node))
    ours = (name for name in names if name.split(".")[0] == PACKAGE)
    return sorted({name for name in ours if not is_public(name)} | private_members)


def is_public(name):
    """Whether the dotted `name` is public, a member of a public class, or a module on the way."""
    objects = load_public_objects()
    if name in objects or any(public.startswith(f"{name}.") for public in objects):
        return True
    owner, _, member = name.rpartition(".")
    if member.endswith("__"):
        return is_public(owner)
    return (
        owner != PACKAGE
        and is_public(owner)
        and not inspect.ismodule(value := pkgutil.resolve_name(owner))
        and hasattr(value, member)
    )
