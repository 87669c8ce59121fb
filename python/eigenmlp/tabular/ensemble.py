"""Training the ensemble: scouts weigh the columns, the kinds race, and the winners train anew."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from eigenmlp.engine.interface import Samples
from eigenmlp.engine.lookups import Lookups
from eigenmlp.engine.network import Network
from eigenmlp.engine.prediction import predict
from eigenmlp.tabular import relevance
from eigenmlp.tabular.first_layer import start_network
from eigenmlp.tabular.kinds import SCOUT, Kind
from eigenmlp.tabular.lessons import Lesson
from eigenmlp.tabular.members import Member
from eigenmlp.tabular.plan import N_SCOUTS, Plan
from eigenmlp.tabular.slots import Slots
from eigenmlp.tabular.splits import Indices, Split
from eigenmlp.tabular.tasks import Done, Job, Start, Tasks

_RACER_WEIGHT = 0.3  # At most, beside a member, which trained longer and on more rows.
_ROUNDING = 0.15  # A run may be this much longer or shorter, to have whole epochs.


class Standing(NamedTuple):
    """How a kind did in the race."""

    kind: Kind
    racers: list[Done]
    n_members: int

    @property
    def reach(self) -> float:
        """The share of their epochs after which its racers were at their best."""
        return float(np.mean([racer.reach for racer in self.racers]))


class Ensemble:
    def __init__(
        self,
        plan: Plan,
        samples: Samples,
        slots: Slots,
        lesson: Lesson,
        tasks: Tasks,
        rng: np.random.Generator,
    ) -> None:
        self.plan, self.samples, self.slots, self.lesson = plan, samples, slots, lesson
        self.tasks, self.rng = tasks, rng
        target = lesson.target
        self.output = target.constant_sums(lesson.y, lesson.weights), target.layer[1]
        self.relevance = relevance.screen(samples.X, slots, lesson)

    def scout(self, halves: Iterator[Split]) -> None:
        probe = partial(relevance.probe, self.slots, self.rng.permutation(self.lesson.sample))
        jobs = [self._trial(SCOUT, split, 1) for split in islice(halves, N_SCOUTS)]
        first, second = self._train([job._replace(after=probe) for job in jobs])
        found = self.relevance * relevance.agreed(first.found, second.found)
        self.relevance = found / found.max()

    def race(self, folds: Iterator[Split]) -> list[Standing]:
        """Every kind trains on the same few folds, and earns members by its answers on the rest."""
        kinds, splits = self.plan.kinds, list(islice(folds, self.plan.n_raced_folds))
        length = self.plan.preset.race_length
        jobs = [
            self._trial(kind, split, length)._replace(after=partial(_outputs, split[1]))
            for kind in kinds
            for split in splits
        ]
        done = iter(self._train(jobs))
        racers = [list(islice(done, len(splits))) for _ in kinds]
        outputs = np.array([np.concatenate([racer.found for racer in own]) for own in racers])
        counts = self._blend(outputs, np.concatenate([held for _, held in splits]))
        return [Standing(*fields) for fields in zip(kinds, racers, counts, strict=True)]

    def members(
        self, standings: list[Standing], folds: Iterator[Split]
    ) -> tuple[list[Member], list[Indices]]:
        """Also gives the rows that the first ones held out. Any others are racers."""
        places = [standing for standing in standings for _ in range(standing.n_members)]
        jobs = [
            self._job(place.kind, split, self.plan.member_passes(place.kind, place.reach))
            for place, split in zip(places, folds, strict=False)
        ]
        found = [(p, done, 1.0) for p, done in zip(places, self._train(jobs), strict=True)]
        for standing in standings if self.plan.keeps_racers else ():
            weight = _RACER_WEIGHT * min(1, 2 * standing.n_members / len(places))
            found += [(standing, racer, weight) for racer in standing.racers if weight]
        total = sum(weight for *_, weight in found)
        members = [Member(done.state, done.layout, w / total, p.kind.name) for p, done, w in found]
        return members, [job.held.astype(np.intp) for job in jobs]

    def _train(self, jobs: list[Job]) -> list[Done]:
        return self.tasks.train([(job, self.samples) for job in jobs])

    def _blend(self, outputs: NDArray[Any], rows: Indices) -> list[int]:
        """How many members each kind gets, from the (kinds, rows, outputs) of its racers.

        Each place goes to the kind that lowers the blend's loss the most (Caruana et al., 2004).
        """
        assert self.samples.weights is not None
        target, y, weights = self.lesson.target, self.samples.y[rows], self.samples.weights[rows]
        answers = target.judged(outputs, y)
        total, counts = np.zeros_like(answers[0]), [0] * len(outputs)
        for size in range(1, self.plan.n_members + 1):
            best = np.argmin([target.mean_loss((total + a) / size, y, weights) for a in answers])
            total += answers[best]
            counts[best] += 1
        return counts

    def _trial(self, kind: Kind, split: Split, length: float) -> Job:
        return self._job(kind, split, self.plan.trial_passes(kind, length))

    def _job(self, kind: Kind, split: Split, passes: float) -> Job:
        start = partial(start_network, kind, self.slots, self.relevance, self.output)
        loss = self.lesson.target.loss, self.lesson.target.quantile
        return job_of(kind, start, loss, split, passes, self.rng)


def job_of(
    kind: Kind,
    start: Start,
    loss: tuple[str, float],
    split: Split,
    passes: float,
    rng: np.random.Generator,
) -> Job:
    """`loss` has its name and any quantile. The network sees each row `passes` times."""
    training, held = (rows.astype(np.uint32) for rows in split)
    epochs = max(1, round(passes))
    is_whole = abs(passes / epochs - 1) <= _ROUNDING
    n_rows = len(training) if is_whole else round(len(training) * passes / epochs)
    settings = kind.settings(*loss, n_rows, epochs)
    return Job(start, int(rng.integers(2**31)), settings, training, held, n_rows)


def _outputs(rows: Indices, network: Network, lookups: Lookups) -> NDArray[Any]:
    return predict(network, lookups._replace(values=lookups.values[rows]), "probabilities", 1)
