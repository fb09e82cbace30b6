"""Read a YAML file of keys and values, refusing what YAML would let pass in silence."""

from pathlib import Path
from typing import Any

import yaml

from ncem_bench.errors import InputError


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        loader = yaml.SafeLoader(path.read_bytes())
        if document := loader.get_single_node():
            _refuse_repeated_keys(path, document, set())
        content = document and loader.construct_document(document)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error
    if not content:
        raise InputError(
            f"{path} is empty, or has only comments, from line 1 on. Give it keys such as `name: mine`, or leave "
            "the file out to run the paper's experiment."
        )
    if not isinstance(content, dict):
        raise InputError(f"{path} must hold `key: value` lines, such as `name: mine`.")
    return content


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
