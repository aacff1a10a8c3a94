"""A vision task's classes: as its splits list them, and as the text files beside them name them."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from eyechart.benchmarks.kinds.benchmark import Texts
from eyechart.benchmarks.kinds.splits import file_in
from eyechart.core.console import count
from eyechart.core.errors import BadInput
from eyechart.inputs.text import read_text

# WordNet's ids, ISO's country codes, and numbers with or without a word such as "class".
_CODE = re.compile(r"n\d{8}|[A-Z]{2,3}|(?i:class|label|category|c)?[-_ ]?\d+")


def in_order(codes: set[str]) -> Texts:
    """Numbers by value, and names as torchvision sorts class folders."""
    is_numeric = all(code.isdecimal() for code in codes)
    return tuple(sorted(codes, key=lambda code: (int(code) if is_numeric else 0, code)))


def agreed(lists: Mapping[Path, Texts]) -> Texts:
    """The class list of those files or folders that have one."""
    first, codes = next(iter(lists.items()), (None, ()))
    for other, theirs in lists.items():
        if theirs != codes:
            odd = sorted(set(codes) ^ set(theirs))
            cause = f"only one has '{odd[0]}'" if odd else "their order differs"
            raise BadInput(
                f"{first} has {count(len(codes), 'class')} and {other} has {len(theirs):,}, and "
                f"{cause}. Give every split the same classes."
            )
    return codes


def name_classes(folder: Path, codes: Texts, are_numbered: bool) -> tuple[Texts, Texts]:
    """The classes as the splits spell them, and their names. `codes` is empty if labels are bare
    numbers. `are_numbered` says that rows give a class by its position, which cannot change."""
    if not (file := file_in(folder, "classnames.txt")):
        # SUN397's are paths, as in /c/church/outdoor.
        names = (c[3:].replace("/", " ") if re.fullmatch(r"/[a-z]/.+", c) else c for c in codes)
        return codes, tuple(names)
    lines = [line.strip() for line in read_text(file).rstrip().split("\n")]
    if by_code := _names_by_code(lines, codes, file):
        return codes, by_code
    if "" in lines:
        raise BadInput(
            f"{file}, line {lines.index('') + 1}: it is empty. Name a class, or remove it."
        )
    if codes and len(lines) != len(codes):
        raise BadInput(
            f"{file} names {count(len(lines), 'class')}, but the data has {len(codes):,}. "
            "Give each class one line."
        )
    listed, named = [_plain(code) for code in codes], [_plain(line) for line in lines]
    if listed == named or sorted(listed) != sorted(named):
        return codes, tuple(lines)
    if are_numbered or len(set(listed)) < len(listed):
        raise BadInput(f"{file} has the data's class names in another order. Reorder or remove it.")
    spelled = dict(zip(listed, codes, strict=True))
    return tuple(spelled[name] for name in named), tuple(lines)


def distinct(names: Texts) -> Texts:
    """Answers name their class, and ImageNet has two that are called missile."""
    seen: Counter[str] = Counter()
    labels = []
    for name in names:
        seen[name] += 1
        labels.append(name if seen[name] == 1 else f"{name} #{seen[name]}")
    return tuple(labels)


def are_names(labels: Sequence[str], first_number: int | None) -> bool:
    """`first_number` is the lowest class of a task whose classes are numbers."""
    if labels and all(label.isdecimal() for label in labels):
        return min(map(int, labels)) == first_number
    return not all(_CODE.fullmatch(label) for label in labels)


def read_templates(folder: Path) -> Texts:
    if not (file := file_in(folder, "zeroshot_classification_templates.txt")):
        return ()
    templates = []
    for number, line in enumerate(read_text(file).split("\n"), 1):
        if template := line.strip().replace("{c}", "{}"):
            if "{}" not in template:
                raise BadInput(f"{file}, line {number}: it has no {{c}} for the class. Add one.")
            templates.append(template)
    return tuple(templates)


def _names_by_code(lines: Sequence[str], codes: Sequence[str], file: Path) -> Texts:
    """Empty unless the lines are like `n01440764 tench`."""
    pairs = [line.split("\t", 1) if "\t" in line else line.split(None, 1) for line in lines if line]
    names = {pair[0].strip(): pair[1].strip() for pair in pairs if len(pair) == 2}
    wanted = codes or [str(number) for number in range(len(pairs))]
    if len(names) < len(pairs):
        return ()
    missing = [code for code in wanted if code not in names]
    if missing and len(missing) < len(wanted) and codes and all(map(_CODE.fullmatch, codes)):
        raise BadInput(f"{file} has no line for the class {missing[0]}. Add one.")
    return () if missing else tuple(names[code] for code in wanted)


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())
