"""The real stores, each with TLS on `secure_port`."""

import os
import shutil
from contextlib import closing

import httpx
import psycopg2
from cryptography.hazmat.primitives import serialization as pem
from kafka import KafkaAdminClient
from kafka.admin import ScramMechanism, UserScramCredentialUpsertion

from localcluster import install
from localcluster.process import HOST, free_port, is_listening
from localcluster.servers import USER, Kafka, Minio, Postgres, Valkey, start_all
from tests.support.servers import wait_until


class _Secure:
    def __init__(self, folder, certificates):
        super().__init__(folder / self.name, for_tests=True)
        self.certificates = certificates
        self.secure_port = free_port()


class SecurePostgres(_Secure, Postgres):
    def turn_tls_on(self):
        data = self.folder / "home/data"
        files = {"server.crt": self.certificates.chain, "server.key": self.certificates.key}
        for name, source in files.items():
            shutil.copy(source, data / name)
            (data / name).chmod(0o600)
            os.chown(data / name, data.stat().st_uid, -1)
        with closing(psycopg2.connect(self.url("postgres"))) as connection:
            connection.autocommit = True
            connection.cursor().execute("ALTER SYSTEM SET ssl = on")
        self.stop()
        self.start()


class SecureMinio(_Secure, Minio):
    def launch(self):
        (self.folder / "certs").mkdir(exist_ok=True)
        shutil.copy(self.certificates.chain, self.folder / "certs/public.crt")
        shutil.copy(self.certificates.key, self.folder / "certs/private.key")
        super().launch()

    def is_ready(self):
        url, trust = f"https://{self.address}/minio/health/cluster", self.certificates.trusting()
        return (
            is_listening(self.port)
            and httpx.get(url, verify=trust, timeout=60, trust_env=False).is_success
        )


class SecureValkey(_Secure, Valkey):
    def launch(self):
        flags = ["--bind", HOST, "--port", self.port, "--requirepass", self.password]
        flags += ["--tls-port", self.secure_port, "--tls-auth-clients", "no"]
        flags += [
            "--tls-cert-file",
            self.certificates.chain,
            "--tls-key-file",
            self.certificates.key,
        ]
        self.spawn([install.stores() / "valkey-server", *map(str, flags)])


class SecureKafka(_Secure, Kafka):
    def _config(self):
        key = pem.load_pem_private_key(self.certificates.key.read_bytes(), None)
        pkcs8 = key.private_bytes(pem.Encoding.PEM, pem.PrivateFormat.PKCS8, pem.NoEncryption())
        (self.folder / "keystore.pem").write_bytes(pkcs8 + self.certificates.chain.read_bytes())
        config = super()._config()
        listeners = f"{config['listeners']},SASL_SSL://{HOST}:{self.secure_port}"
        login, modules = (
            "listener.name.sasl_ssl.{}.sasl.jaas.config",
            "org.apache.kafka.common.security",
        )
        scram = f"{modules}.scram.ScramLoginModule required;"
        return config | {
            "listeners": listeners,
            "advertised.listeners": listeners,
            "listener.security.protocol.map": (
                "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL"
            ),
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": "keystore.pem",
            "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
            login.format("scram-sha-256"): scram,
            login.format("scram-sha-512"): scram,
            login.format(
                "plain"
            ): f'{modules}.plain.PlainLoginModule required user_{USER}="{self.password}";',
        }

    def add_user(self):
        with closing(KafkaAdminClient(bootstrap_servers=self.address)) as admin:
            for mechanism in (ScramMechanism.SCRAM_SHA_256, ScramMechanism.SCRAM_SHA_512):
                user = UserScramCredentialUpsertion(USER, mechanism, self.password)
                admin.alter_user_scram_credentials([user])
            wait_until(
                lambda: (
                    len(admin.describe_user_scram_credentials([USER])[USER]["credential_infos"])
                    == 2
                )
            )


def start_securely(postgres, minio, valkey, kafka):
    """The variables that reach them all over TLS."""
    start_all([kafka, postgres, minio, valkey])
    postgres.turn_tls_on()
    kafka.add_user()
    authority = postgres.certificates.authority
    database = f"{postgres.url('postgres')}?sslmode=verify-full&sslrootcert={authority}"
    return minio.settings("secure") | {
        "TRIALCAST_STORES_CA_FILE": str(authority),
        "TRIALCAST_S3_SECURE": "true",
        "TRIALCAST_S3_REGION": "us-east-1",
        "TRIALCAST_DATABASE_URL": database,
        "TRIALCAST_BROKER_URL": f"rediss://:{valkey.password}@{HOST}:{valkey.secure_port}/0",
        "TRIALCAST_KAFKA_BOOTSTRAP_SERVERS": f"{HOST}:{kafka.secure_port}",
        "TRIALCAST_KAFKA_TLS": "true",
        "TRIALCAST_KAFKA_SASL_MECHANISM": "SCRAM-SHA-512",
        "TRIALCAST_KAFKA_USERNAME": USER,
        "TRIALCAST_KAFKA_PASSWORD": kafka.password,
    }
