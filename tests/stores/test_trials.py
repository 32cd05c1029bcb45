"""Small versions of the trials in benchmarks/stores."""

import sys

import pytest

from benchmarks.stores import capacity, kills, outages, replicas, scale


@pytest.fixture
def server(store, request):
    return request.getfixturevalue("cluster") if store == "postgres" else None


@pytest.mark.postgres
def test_two_replicas_send_the_same_bytes_as_one(cluster):
    one, two = replicas.trial(cluster.new_home, 14)
    assert one == two
    assert all(replicas.features(one).values())


def test_kill_9_neither_loses_nor_doubles(home):
    found = kills.trial(str(home), 4)
    assert (found["lost"], found["doubled"]) == (0, 0)
    assert min(found["turns"], found["memories"]) > 0


@pytest.mark.postgres
def test_a_restart_of_the_database_is_named_and_passes(cluster):
    assert outages.restart(cluster, crash=False)[1] == []


def test_a_full_disk_is_named_and_passes(server):
    try:
        assert outages.full_disk(server)[1] == []
    except outages.NoMountError as refusal:
        pytest.skip(str(refusal))


def test_nothing_crosses_between_many_users(server, tmp_path_factory):
    new_home = server.new_home if server else lambda: str(tmp_path_factory.mktemp("home"))
    homes = scale.trial(new_home, users=20, each=20, recalls=10, originals=30)
    assert [home.crossed for home in homes] == [0, 0, 0]
    assert homes[0].short == 0


@pytest.mark.postgres
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_users_at_once_lose_no_turn(home, cluster):
    found = capacity.trial(home, cluster, users=8, turns=3)
    assert found.kept == 24
    assert min(found.replica_ms, found.database_ms) > 0
