"""Convert estimators stored by scikit-learn 1.6 to 1.9 to the layout of 1.10.

Trees gained categorical splits in 1.10, and scikit-learn reads no earlier layout. A skops archive
is a zip of arrays and of schema.json, which describes each object.
"""

import json
from functools import partial
from io import BytesIO
from typing import Any
from zipfile import ZipFile

import numpy as np

_SCHEMA = "schema.json"
_NONE_NODE = {
    "__class__": "str",
    "__module__": "builtins",
    "__loader__": "JsonNode",
    "content": "null",
}
_TREE_MODULES = ("sklearn.tree._classes", "sklearn.ensemble._forest")
_NEW_ATTRIBUTES = ("categorical_features", "is_categorical_", "_categorical_counts")


def migrate_archive(packed: bytes) -> bytes:
    with ZipFile(BytesIO(packed)) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    schema = json.loads(files[_SCHEMA], object_hook=partial(_migrate_node, files))
    files[_SCHEMA] = json.dumps(schema).encode()
    with ZipFile(result := BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return result.getvalue()


def _migrate_node(files: dict[str, bytes], state: dict[str, Any]) -> dict[str, Any]:
    loader, module = state.get("__loader__"), state.get("__module__")
    if loader == "LossNode" and module == "_loss":
        state["__module__"] = "sklearn._loss._loss"
    elif loader == "TreeNode" and len(state["__reduce__"]["args"]["content"]) == 3:
        _mark_splits_numeric(files, state)
    elif loader == "ObjectNode" and module in _TREE_MODULES:
        attributes = state["content"]["content"]
        key_types = state["content"]["key_types"]["content"]
        for name in _NEW_ATTRIBUTES:
            if name not in attributes:
                attributes[name] = _NONE_NODE
                key_types.append(key_types[0])
    return state


def _mark_splits_numeric(files: dict[str, bytes], tree: dict[str, Any]) -> None:
    from sklearn.tree._tree import NODE_DTYPE
    from sklearn.tree._utils import SPLIT_LEAF, SPLIT_NUMERIC

    arguments, stored = tree["__reduce__"]["args"]["content"], tree["content"]["content"]["nodes"]
    old = np.load(BytesIO(files[stored["file"]]))
    nodes = np.zeros(len(old), NODE_DTYPE)
    for field in old.dtype.names:
        nodes[field] = old[field]
    nodes["split_kind"] = np.where(old["left_child"] < 0, SPLIT_LEAF, SPLIT_NUMERIC)
    files[stored["file"]] = _encode_npy(nodes)

    feature_count = int(arguments[0]["content"])
    categories = f"{feature_count} without categories.npy"
    files[categories] = _encode_npy(np.full(feature_count, -1, np.intp))
    arguments.append(stored | {"file": categories, "__id__": None})


def _encode_npy(array: np.ndarray) -> bytes:
    np.save(content := BytesIO(), array)
    return content.getvalue()
