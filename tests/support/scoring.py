"""Scoring answers with a real panel."""

from datetime import UTC, datetime, timedelta

import pyarrow as pa

from evalcore.scorers.panel import Panel
from evalcore.settings.endpoint import Endpoint
from evalcore.settings.scorers import ScorerSettings

_LISTS = ("reference", "context", "keywords", "key_points")


def as_table(rows):
    """A single text stands for a list of one."""
    names = dict.fromkeys(name for row in rows for name in row)
    columns = {name: [row.get(name) for row in rows] for name in names}
    for name in _LISTS:
        if name in columns:
            values = [[value] if isinstance(value, str) else value for value in columns[name]]
            columns[name] = pa.array(values, pa.list_(pa.string()))
    return pa.table(columns)


class Scoring:
    def __init__(self, gateway, cache):
        self.gateway, self.cache = gateway, cache

    def forget(self):
        self.cache.prune(datetime.now(UTC) + timedelta(days=1))

    def panel(self, scorers, judge="local"):
        if not isinstance(judge, str):
            judge = Endpoint(model="judge", base_url=judge.url, retries=0)
        listed = scorers if isinstance(scorers, list) else [scorers]
        settings = [ScorerSettings.model_validate(scorer) for scorer in listed]
        return Panel(settings, judge, gateway=self.gateway, cache=self.cache)

    def rows(self, scorers, rows, judge="local"):
        panel = self.panel(scorers, judge)
        panel.check()
        return panel.score(as_table(rows)).to_pylist()

    def row(self, scorers, judge="local", **sample):
        return self.rows(scorers, [sample], judge)[0]

    def value(self, scorer, judge="local", **sample):
        """The one scorer's score, which must not have failed."""
        row = self.row(scorer, judge, **sample)
        assert not any(value for name, value in row.items() if name.startswith("failed.")), row
        return row["score.overall"]
