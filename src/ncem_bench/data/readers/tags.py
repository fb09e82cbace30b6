"""One column that lists each row's labels: "sea|sky", "['sea', 'sky']" or "[1, 0, 1]"."""

import unicodedata
from collections import Counter
from collections.abc import Collection
from typing import NoReturn

import numpy as np

from ncem_bench.data import limits
from ncem_bench.data.readers.printed_lists import are_indicators, are_numbers, indicator_row, printed_items
from ncem_bench.data.readers.table import Table, numbers_first
from ncem_bench.errors import InputError

_LIST_STARTS = ("['", '["', "[[", "[{")
_NOT_A_LIST = "is not a list like ['sea', 'sky'], though the column holds such lists. Correct it."


class TagColumn:
    """Reads each distinct cell once. An empty cell has no label, and a missing one has unknown labels."""

    def __init__(self, table: Table, position: int, separator: str) -> None:
        column = table.columns[position]
        if not isinstance(separator, str) or not separator:
            raise InputError(f'{table.source}: the `separator` of `labels` must be text, such as "|".')
        if column.categories is None:
            raise InputError(f"{table.source}: column '{column.name}' is numeric, so it cannot list labels.")
        self.table, self.name, self.separator = table, column.name, separator
        self.codes = table.dense([position])[:, 0]
        used = dict.fromkeys(self.codes[~np.isnan(self.codes)])
        self.cells = {int(code): column.categories[int(code)].strip() for code in used}

    def infer(self, trained: Collection[str] = ()) -> tuple[list[str], np.ndarray, int]:
        """Find the form from the cells. Returns the names, Y, and the width of any rows of indicators, or else 0.

        The labels `trained` get a column even if no cell lists them.
        """
        lists = self._printed_lists()
        items = lists or {code: self._split(code) for code, cell in self.cells.items() if cell}
        repeats = any(len(set(each)) < len(each) for each in items.values())
        if (lists or repeats) and are_indicators(list(items.values())):
            width = Counter(map(len, items.values())).most_common(1)[0][0]
            names = list(map(str, range(width)))
            return (
                names,
                self._spread({code: self._ones(code, items[code], width) for code in items}, names),
                width,
            )
        tags = {code: items.get(code, []) for code in self.cells}
        names = sorted(set(trained).union(*tags.values()), key=numbers_first if lists else None)
        quoted = any(quote in self.cells[code] for code in lists for quote in "'\"")
        if not quoted and not any(len(set(each)) > 1 for each in tags.values()):
            self._check_separator([name for name in names if name not in trained])
        return names, self._spread(tags, names), 0

    def read(self, trained: Collection[str], indicator_width: int) -> tuple[list[str], np.ndarray]:
        """Read new rows in the training file's form. No cell's meaning depends on any other cell."""
        known = set(trained)
        tags: dict[int, list[str]] = {}
        for code, cell in self.cells.items():
            items = self._split(code)
            printed = None if set(items) <= known else self._printed(code)
            if printed is not None:
                items = printed
            elif not set(items) <= known and cell.startswith(_LIST_STARTS):
                self._refuse(code, _NOT_A_LIST)
            if indicator_width and are_numbers(items):
                tags |= {code: self._ones(code, items, indicator_width)} if cell else {}
            elif len(set(items)) < len(items) and are_indicators([items]):
                self._refuse(code, "is a row of 0 and 1, but the training file named its labels. Name them.")
            else:
                tags[code] = items
        unseen = sorted(set().union(*tags.values()) - known)
        self._check_separator(unseen, trained)
        return [*trained, *unseen], self._spread(tags, [*trained, *unseen])

    def _refuse(self, code: int, problem: str) -> NoReturn:
        place = self.table.place(int(np.argmax(self.codes == code)))
        raise InputError(f"{place}: '{self.cells[code][:40]}' in column '{self.name}' {problem}")

    def _split(self, code: int) -> list[str]:
        return [tag.strip() for tag in self.cells[code].split(self.separator) if tag.strip()]

    def _printed(self, code: int) -> list[str] | None:
        items = printed_items(self.cells[code], self.separator)
        if items and "..." in items:
            self._refuse(code, "was cut short when it was printed. Save each array with .tolist().")
        return items and [unicodedata.normalize("NFC", item) for item in items]

    def _printed_lists(self) -> dict[int, list[str]]:
        """The items of each filled cell, or nothing if the column does not hold printed lists."""
        read = {code: self._printed(code) for code, cell in self.cells.items() if cell}
        lists = {code: items for code, items in read.items() if items is not None}
        if others := [code for code in read if code not in lists]:
            # One word in brackets, such as (none), may be a label's name.
            plain_lists = any(
                len(items) != 1 or self.cells[code][1] in "'\"" for code, items in lists.items()
            )
            if plain_lists or any(self.cells[code].startswith(_LIST_STARTS) for code in others):
                self._refuse(others[0], _NOT_A_LIST)
            return {}
        return lists

    def _ones(self, code: int, items: list[str], width: int) -> list[str]:
        """The labels of a row of indicators, which are named by their places, from 0."""
        row = indicator_row(items)
        if len(row) != width:
            self._refuse(
                code, f"has {len(row)} entries, but the other lists of 0 and 1 have {width}. Correct it."
            )
        if np.isnan(row).any():
            self._refuse(code, "is not a list of 0 and 1, as those of the training file were. Correct it.")
        return list(map(str, np.flatnonzero(row)))

    def _spread(self, tags: dict[int, list[str]], names: list[str]) -> np.ndarray:
        """A row whose cell is not in `tags` is unknown."""
        limits.check_labels(self.table.source, len(self.codes), len(names))
        index = {name: label for label, name in enumerate(names)}
        Y = np.zeros((len(self.codes), len(names)))
        for row, code in zip(Y, self.codes.tolist(), strict=True):
            if code in tags:
                row[[index[tag] for tag in tags[code]]] = 1
            else:
                row[:] = np.nan
        return Y

    def _check_separator(self, names: list[str], trained: Collection[str] = ()) -> None:
        """Catch lists that were split wrongly, which would turn each combination into a label of its own."""
        known = set(trained or names)
        for name in names:
            for other in "|;, ":
                tags = [tag.strip() for tag in name.split(other)]
                plausible = set(tags) <= known if other == " " else not trained or known.intersection(tags)
                if len(tags) > 1 and plausible:
                    raise InputError(
                        f"{self.table.source}: column '{self.name}' should join its labels with '{self.separator}', "
                        f"but has '{name[:40]}'. "
                        + ("Correct it." if trained else f'Set the `separator` of `labels` to "{other}".')
                    )
