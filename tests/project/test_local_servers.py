import io
import socket
import struct
from contextlib import closing
from pathlib import Path

import psutil
import psycopg2
import pytest
import redis
from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition
from tritonclient.grpc import InferenceServerClient

from localcluster.kafka_login import KafkaWithLogin
from localcluster.process import HOST, Process, free_port
from localcluster.servers import Kafka
from trialcast.errors import TrialcastError
from trialcast.wiring import Backends


def restart(server):
    server.kill()
    assert not server.is_ready()
    server.start()


def test_postgres_keeps_committed_rows_through_kill_9(postgres, postgres_env):
    url = postgres_env["TRIALCAST_DATABASE_URL"]
    with closing(psycopg2.connect(url)) as connection, connection:
        connection.cursor().execute("CREATE TABLE kept AS SELECT 7 AS number")
    restart(postgres)
    with closing(psycopg2.connect(url)) as connection, connection.cursor() as cursor:
        cursor.execute("SELECT number FROM kept")
        assert cursor.fetchall() == [(7,)]


def test_minio_keeps_objects_through_kill_9(minio, minio_env):
    bucket = minio_env["TRIALCAST_S3_BUCKET"]
    minio.client().put_object(bucket, "kept", io.BytesIO(b"seven"), 5)
    restart(minio)
    assert minio.client().get_object(bucket, "kept").data == b"seven"


def test_valkey_keeps_queued_tasks_through_kill_9(valkey, broker_env):
    redis.Redis.from_url(valkey.url).lpush("queue", "task")
    restart(valkey)
    assert redis.Redis.from_url(valkey.url).lpop("queue") == b"task"


@pytest.mark.slow
def test_kafka_keeps_acknowledged_messages_through_kill_9(kafka, fresh_name):
    with closing(KafkaAdminClient(bootstrap_servers=kafka.start().address)) as admin:
        admin.create_topics({fresh_name: {"num_partitions": 1, "replication_factor": 1}})
    with closing(KafkaProducer(bootstrap_servers=kafka.address)) as producer:
        producer.send(fresh_name, b"seven").get(60)
    restart(kafka)
    consumer = KafkaConsumer(bootstrap_servers=kafka.address, auto_offset_reset="earliest")
    with closing(consumer):
        consumer.assign([TopicPartition(fresh_name, 0)])
        assert next(consumer).value == b"seven"


def test_triton_comes_back_at_its_address(start_triton):
    triton = start_triton()
    restart(triton)
    with InferenceServerClient(triton.address) as client:
        assert client.get_server_metadata().name == "triton"


def test_servers_listen_on_loopback_only(postgres, minio, kafka, valkey, start_triton):
    for server in (postgres, minio, kafka, valkey, start_triton()):
        sockets = psutil.Process(server.start().process.pid).net_connections()
        listening = [each for each in sockets if each.status == psutil.CONN_LISTEN]
        # Where the machine has IPv6, gRPC writes an IPv4 address in its mapped form.
        hosts = {each.laddr.ip.removeprefix("::ffff:") for each in listening}
        assert hosts - {"::1"} == {"127.0.0.1"}, server.name


def test_triton_takes_calls_only_on_a_socket_that_other_users_cannot_reach(start_triton):
    triton = start_triton()
    sockets = psutil.Process(triton.process.pid).net_connections()
    ports = {each.laddr.port for each in sockets if each.status == psutil.CONN_LISTEN}
    assert ports == {triton.metrics_port}
    path = Path(triton.address.removeprefix("unix:"))
    assert path.is_socket()
    assert path.parent.stat().st_mode & 0o077 == 0


def test_other_users_can_read_no_data_or_log_of_a_server(postgres, minio, kafka, valkey):
    closed = [minio.folder, kafka.folder, valkey.folder]
    closed += [postgres.folder / "home" / "data", postgres.process.log]
    assert [path for path in closed if path.stat().st_mode & 0o077] == []


def asks_for_a_login(port):
    """A port that needs none answers Kafka's SaslHandshake with an error."""
    request = struct.pack(">hhihh5s", 17, 1, 0, -1, 5, b"PLAIN")
    with socket.create_connection((HOST, port), 60) as connection:
        connection.sendall(len(request).to_bytes(4) + request)
        _size, _request_id, error = struct.unpack(">iih", connection.recv(10, socket.MSG_WAITALL))
    return error == 0


def test_a_kafka_that_had_no_login_keeps_its_messages_and_then_needs_one(
    tmp_path, export, postgres_env, minio_env
):
    before, now = (kind(tmp_path, for_tests=True) for kind in (Kafka, KafkaWithLogin))
    ports = now.port, int(now.remembered("controller_port", free_port))
    try:
        with closing(KafkaAdminClient(bootstrap_servers=before.start().address)) as admin:
            admin.create_topics({"kept": {"num_partitions": 1, "replication_factor": 1}})
        with closing(KafkaProducer(bootstrap_servers=before.address)) as producer:
            producer.send("kept", b"seven").get(60)
        assert not any(map(asks_for_a_login, ports))
        before.stop()
        export(postgres_env | minio_env | now.start().settings("kept"))
        with Backends() as backends:
            topics = backends.topics
            assert [one.value for one in topics.read(topics.unread("kept", None))] == [b"seven"]
        assert all(map(asks_for_a_login, ports))
    finally:
        now.kill()


def test_a_failed_start_names_the_log(tmp_path):
    process = Process("broken", tmp_path)
    process.launch(["sh", "-c", "echo no such setting"])
    with pytest.raises(TrialcastError, match=r"broken\.log\nno such setting"):
        process.wait_until_ready(lambda: False)


def test_a_reused_process_id_is_left_alone(tmp_path):
    stranger = Process("stranger", tmp_path)
    stranger.launch(["sleep", "60"])
    (tmp_path / "stale.pid").write_text(f"{stranger.pid} 1")
    Process("stale", tmp_path).kill()
    assert stranger.pid is not None
    stranger.kill()
