"""Read a YAML file of keys and values, refusing what YAML would let pass in silence."""

from pathlib import Path
from typing import Any

import yaml

from ncem_bench.errors import InputError

# The keys of a data set that quote its file: the names of columns, and the words in cells.
_QUOTING_KEYS = {
    *("labels", "training_labels", "targets", "label_names", "column", "columns", "text", "ignore", "sheet"),
    *("id_column", "group_column", "fold_column", "time_column", "verdict_column", "folder"),
    *("missing", "positive", "negative", "unknown"),
}
_TEXT = "tag:yaml.org,2002:str"
_NULL = "tag:yaml.org,2002:null"


def read_built_in_yaml(path: Path) -> dict[str, Any]:
    """Every command reads our long files. PyYAML's parser in C is far quicker, but its errors quote no line."""
    return read_yaml(path, loader_type=yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader)


def read_yaml(path: Path, may_be_empty: bool = False, loader_type: Any = yaml.SafeLoader) -> dict[str, Any]:
    try:
        loader = loader_type(path.read_bytes())
        if document := loader.get_single_node():
            _refuse_repeated_keys(path, document, set())
            for definitions in _values_under(document, "dataset_definitions"):
                _keep_words_as_typed(definitions)
        content = document and loader.construct_document(document)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error
    if not content and may_be_empty:
        return {}
    if not content:
        raise InputError(
            f"{path} is empty, or has only comments, from line 1 on. Give it keys such as `name: mine`, or leave "
            "the file out to run config/config.yaml."
        )
    if not isinstance(content, dict):
        raise InputError(f"{path} must hold `key: value` lines, such as `name: mine`.")
    return content


def read_data_key(key: str, text: str) -> Any:
    """The value of one key of a data set, as it was typed on the command line. It may raise `yaml.YAMLError`."""
    loader = yaml.SafeLoader(text)
    node = loader.get_single_node()
    if not node:
        return None
    _keep_words_as_typed(node, key)
    return loader.construct_document(node)


def _values_under(node: yaml.Node, key: str) -> list[yaml.Node]:
    pairs = node.value if isinstance(node, yaml.MappingNode) else []
    return [value for name, value in pairs if name.value == key]


def _keep_words_as_typed(node: yaml.Node, key: str = "") -> None:
    """YAML makes False of `no`, 8 of `010` and 90 of `1:30`. Those would match other cells and columns, or none."""
    if isinstance(node, yaml.MappingNode) and key != "conditions":
        for name, value in node.value:
            if key == "types" and name.value != "<<":
                _keep_as_typed(name)
            _keep_words_as_typed(value, str(name.value))
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            _keep_as_typed(item)
    elif key in _QUOTING_KEYS and node.tag != _NULL:  # A null removes the key.
        _keep_as_typed(node)


def _keep_as_typed(node: yaml.Node) -> None:
    if isinstance(node, yaml.ScalarNode) and node.tag != _TEXT:
        value = yaml.safe_load(node.value)
        is_unchanged = isinstance(value, int | float) and str(value).lower() == node.value.lower()
        if not is_unchanged:
            node.tag = _TEXT


def _refuse_repeated_keys(path: Path, node: yaml.Node, visited: set[int]) -> None:
    if id(node) in visited or isinstance(node, yaml.ScalarNode):
        return
    visited.add(id(node))
    lines: dict[str, int] = {}
    for item in node.value:
        key, value = item if isinstance(node, yaml.MappingNode) else (None, item)
        if isinstance(key, yaml.ScalarNode) and key.value != "<<":
            if key.value in lines:
                raise InputError(
                    f"{path}, line {key.start_mark.line + 1}: `{key.value}` was already given on line "
                    f"{lines[key.value]}, which would be lost. Merge the two, or remove one."
                )
            lines[key.value] = key.start_mark.line + 1
        _refuse_repeated_keys(path, value, visited)
