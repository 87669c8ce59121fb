"""How many networks train, and for how long: by the preset, the table's size and the user."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from eigenmlp.tabular import kinds
from eigenmlp.tabular.kinds import Kind

N_SCOUTS = 2
RACE_FOLDS = 5

_USUAL_ROWS = 18_000  # The kinds' epochs are for so many.
_MAX_STRETCH = 5.0  # Of those epochs, in a small table.
_MAX_TRIAL_ROWS = 30_000  # In a larger table, a trial lasts no longer than in one of so many.
_LEAST_REACH = 0.4


class Preset(NamedTuple):
    kinds: Sequence[Kind]  # The slowest first.
    raced_rows: int  # The race takes more folds until it is judged on so many,
    max_raced_folds: int  # or has so many.
    race_length: float  # Times a kind's epochs.
    member_length: float  # The same, for a kind whose racers improved to their last epoch.
    n_members: int
    n_large_members: int  # In a table too large for whole trials, where averaging helps less.
    max_rows: int  # In a larger table a member trains no longer, once it has seen every row.
    member_folds: int
    text_folds: int


_USUAL = (kinds.DEEP, kinds.SHARP, kinds.CALM, kinds.BARE, kinds.PLAIN, kinds.EVEN)
_ALL = (kinds.GREAT, kinds.VAST, kinds.SOFT, *_USUAL)
PRESETS = {
    "fast": Preset((kinds.BRIEF, kinds.PLAIN), 0, 1, 0.6, 1.4, 2, 2, 100_000, 10, 3),
    "default": Preset(_USUAL, 3000, 3, 0.7, 1.3, 8, 8, 250_000, 10, 5),
    "best": Preset(_ALL, 9000, 4, 1.0, 2.0, 24, 16, 1_000_000, 16, 10),
}


class Plan(NamedTuple):
    preset: Preset
    n_rows: int
    given_members: int | None = None
    given_hidden: Sequence[int] | None = None
    given_epochs: int | None = None

    @property
    def kinds(self) -> list[Kind]:
        hidden = self.given_hidden
        return [k if hidden is None else k._replace(hidden=hidden) for k in self.preset.kinds]

    @property
    def n_raced_folds(self) -> int:
        wanted = math.ceil(self.preset.raced_rows * RACE_FOLDS / self.n_rows)
        return min(max(wanted, 1), self.preset.max_raced_folds)

    @property
    def n_members(self) -> int:
        is_large = self.n_rows > _MAX_TRIAL_ROWS
        usual = self.preset.n_large_members if is_large else self.preset.n_members
        return self.given_members or usual

    @property
    def n_networks(self) -> int:
        return N_SCOUTS + self.n_raced_folds * len(self.preset.kinds) + self.n_members

    @property
    def keeps_racers(self) -> bool:
        return self.given_members is None and self.n_rows <= _MAX_TRIAL_ROWS

    def member_passes(self, kind: Kind, reach: float) -> float:
        """How often it sees each row: less, if its racers were best at a `reach` below 1."""
        length = self.preset.member_length * max(reach, _LEAST_REACH)
        return self.given_epochs or max(1, length * self._passes(kind, self.preset.max_rows))

    def trial_passes(self, kind: Kind, length: float) -> float:
        """The same for a scout or a racer."""
        return min(length * self._passes(kind, _MAX_TRIAL_ROWS), self.given_epochs or math.inf)

    def _passes(self, kind: Kind, max_rows: int) -> float:
        """The rows seen in all grow as the square root of the table's, up to `max_rows`."""
        n_rows = min(self.n_rows, max_rows)
        stretch = min(math.sqrt(_USUAL_ROWS / n_rows), _MAX_STRETCH)
        return kind.epochs * stretch * n_rows / self.n_rows
