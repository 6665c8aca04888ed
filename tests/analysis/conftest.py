import shutil

import pytest

from tests.analysis.reviews import reviews, run, save


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """A command that wrongly made the default state would make it here."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def reviews_file(tmp_path_factory):
    return save(reviews(), tmp_path_factory.mktemp("reviews"))


@pytest.fixture(scope="session")
def replayed(reviews_file):
    folder = reviews_file.with_name("state")
    config = folder.with_name("four.toml")
    config.write_text("topics.count = 4")
    run("replay", reviews_file, "--keep", "kind", "--state", folder, "--config", config)
    return folder


@pytest.fixture
def state(replayed, tmp_path):
    """The reviews, replayed into four topics, to change at will."""
    return shutil.copytree(replayed, tmp_path / "state")
