"""Columns' names as the fields of a C structure."""

import re
import unicodedata
from collections.abc import Sequence

_LONGEST = 60  # C99 tells names apart by their first 63 characters.
# The keywords of C and C++, and macros in lower case that compilers and system headers define.
_TAKEN = frozenset(
    """alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t
    char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr
    constinit continue decltype default delete do double dynamic_cast else enum explicit export
    extern false float for friend goto if inline int long mutable namespace new noexcept not not_eq
    nullptr operator or or_eq private protected public register reinterpret_cast requires restrict
    return short signed sizeof static static_assert static_cast struct switch template this
    thread_local throw true try typedef typeid typename typeof typeof_unqual union unsigned using
    virtual void volatile wchar_t while xor xor_eq
    complex errno far hyper i386 imaginary interface linux math_errhandling mips near noreturn
    pascal small sparc stderr stdin stdout sun unix""".split()  # noqa: SIM905
)


def field_names(names: Sequence[str]) -> list[str]:
    """In lower case, with "_" for what C does not allow, and all different."""
    fields: dict[str, None] = {}
    for position, name in enumerate(names):
        plain = unicodedata.normalize("NFKD", name[: 4 * _LONGEST]).casefold()
        words = re.findall("[a-z0-9]+", "".join(c for c in plain if not unicodedata.combining(c)))
        field = "_".join(words)[:_LONGEST] or str(position)
        field = f"column_{field}" if field[0].isdigit() else field + "_" * (field in _TAKEN)
        while field in fields:
            field = f"{field.rstrip('_')}_{position}"
        fields[field] = None
    return list(fields)
