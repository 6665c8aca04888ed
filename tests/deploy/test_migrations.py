from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import inspect

from tests.streams import Monitor
from upswell.store.schema import metadata


def test_the_migrations_build_the_schema(tmp_path, new_store):
    store = Monitor(tmp_path / "state", store=new_store()).store
    with store.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
        built = inspect(connection)
        for name, table in metadata.tables.items():  # Alembic does not compare keys
            key = built.get_pk_constraint(name)["constrained_columns"]
            assert key == table.primary_key.columns.keys(), name
    store.close()
