"""A real PostgreSQL of the tests' own, from the programs on PATH."""

import uuid

import psycopg
from benchmarks.load import postgres

import outside


class Postgres(postgres.Postgres):
    def __init__(self):
        super().__init__(outside.program("initdb"))

    def new_database(self, folder=None):
        """Gives its URL. With `folder`, its tables are kept there."""
        name = f"test_{uuid.uuid4().hex}"
        if folder:
            postgres.hand_over(folder)
            self._execute(f"CREATE TABLESPACE {name} LOCATION '{folder}'")
        self._execute(f"CREATE DATABASE {name} TABLESPACE {name if folder else 'pg_default'}")
        return self.url(name)

    def drop_database(self, url):
        name = url.rpartition("/")[2]
        self._execute(f"DROP DATABASE {name} WITH (FORCE)")
        self._execute(f"DROP TABLESPACE IF EXISTS {name}")

    def _execute(self, statement):
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(statement)
