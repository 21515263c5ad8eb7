"""Add and read trials.

Optuna takes 5 to 10 ms to add one to a database, nearly all of it in its ORM. So where we know its
tables, which it versions, we write the same rows ourselves, a batch at a time.
"""

import json
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from sys import intern
from typing import Any

from optuna.distributions import distribution_to_json
from optuna.storages import BaseStorage, RDBStorage
from optuna.trial import FrozenTrial
from sqlalchemy import MetaData, func, select

_KNOWN_SCHEMA = "v3.2.0.a"
_TRIALS, _VALUES, _PARAMS = "trials", "trial_values", "trial_params"
_ATTRIBUTES = "trial_user_attributes"
_PAGE = 500


class Ledger:
    """Through Optuna, for any storage."""

    def __init__(self, storage: BaseStorage) -> None:
        self._storage = storage

    def add(self, study: int, trials: Sequence[FrozenTrial]) -> None:
        for trial in trials:
            self._storage.create_new_trial(study, trial)

    def pages(self, study: int) -> Iterator[list[dict[str, Any]]]:
        """The user attributes of the trials, in their order, some at a time."""
        yield [trial.user_attrs for trial in self._storage.get_all_trials(study, deepcopy=False)]

    def count(self, study: int) -> int:
        return sum(map(len, self.pages(study)))


class _TableLedger(Ledger):
    def __init__(self, storage: RDBStorage) -> None:
        self._engine = storage.engine
        known = MetaData()
        known.reflect(self._engine, only=[_TRIALS, _VALUES, _PARAMS, _ATTRIBUTES])
        self._tables = known.tables

    def add(self, study: int, trials: Sequence[FrozenTrial]) -> None:
        """The caller is the study's only writer, so nobody else takes these numbers."""
        rows: dict[str, list[dict[str, Any]]] = {_VALUES: [], _PARAMS: [], _ATTRIBUTES: []}
        first = self.count(study)
        insert = self._tables[_TRIALS].insert()
        with self._engine.begin() as connection:
            for number, trial in enumerate(trials, first):
                head = {"study_id": study, "number": number, "state": trial.state.name}
                head |= {"datetime_start": _utc(trial.datetime_start)}
                head |= {"datetime_complete": _utc(trial.datetime_complete)}
                key = (connection.execute(insert, head).inserted_primary_key or [None])[0]
                for table, own in _rows(trial).items():
                    rows[table] += (row | {"trial_id": key} for row in own)
            for table in (table for table in rows if rows[table]):
                connection.execute(self._tables[table].insert(), rows[table])

    def pages(self, study: int) -> Iterator[list[dict[str, Any]]]:
        trials = self._tables[_TRIALS].c
        query = select(trials.trial_id).where(trials.study_id == study).order_by(trials.number)
        with self._engine.connect() as connection:
            ids = connection.scalars(query).all()
        for start in range(0, len(ids), _PAGE):
            yield self._attributes(ids[start : start + _PAGE])

    def _attributes(self, ids: Sequence[int]) -> list[dict[str, Any]]:
        columns = self._tables[_ATTRIBUTES].c
        query = select(columns.trial_id, columns.key, columns.value_json)
        found: dict[int, dict[str, Any]] = {trial: {} for trial in ids}
        with self._engine.connect() as connection:
            for trial, key, value in connection.execute(query.where(columns.trial_id.in_(ids))):
                read = json.loads(value)
                if key == "phases":  # or 100,000 trials hold a gigabyte of the same few names
                    read = list(map(intern, read))
                found[trial][key] = read
        return list(found.values())

    def count(self, study: int) -> int:
        query = select(func.count()).where(self._tables[_TRIALS].c.study_id == study)
        with self._engine.connect() as connection:
            return connection.execute(query).scalar_one()


def ledger_for(storage: BaseStorage) -> Ledger:
    if isinstance(storage, RDBStorage) and storage.get_current_version() == _KNOWN_SCHEMA:
        return _TableLedger(storage)
    return Ledger(storage)


def _rows(trial: FrozenTrial) -> dict[str, list[dict[str, Any]]]:
    values = enumerate(trial.values or ())
    return {
        _VALUES: [{"objective": i, "value": value, "value_type": "FINITE"} for i, value in values],
        _PARAMS: [
            {
                "param_name": name,
                "param_value": distribution.to_internal_repr(trial.params[name]),
                "distribution_json": distribution_to_json(distribution),
            }
            for name, distribution in trial.distributions.items()
        ],
        _ATTRIBUTES: [{"key": k, "value_json": json.dumps(v)} for k, v in trial.user_attrs.items()],
    }


def _utc(moment: datetime | None) -> datetime | None:
    return moment and moment.astimezone(UTC).replace(tzinfo=None)
