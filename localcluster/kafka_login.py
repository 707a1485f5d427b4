"""A Kafka that the machine's other users can neither read nor write."""

from localcluster.servers import USER, Kafka


class KafkaWithLogin(Kafka):
    def _config(self) -> dict[str, object]:
        login = (
            "org.apache.kafka.common.security.plain.PlainLoginModule required "
            f'username="{USER}" password="{self.password}" user_{USER}="{self.password}";'
        )
        # The controller's port would delete a topic too.
        names = "PLAINTEXT", "CONTROLLER"
        return super()._config() | {
            "listener.security.protocol.map": ",".join(f"{name}:SASL_PLAINTEXT" for name in names),
            "inter.broker.listener.name": names[0],
            "sasl.enabled.mechanisms": "PLAIN",
            "sasl.mechanism.inter.broker.protocol": "PLAIN",
            "sasl.mechanism.controller.protocol": "PLAIN",
            **{f"listener.name.{name.lower()}.plain.sasl.jaas.config": login for name in names},
        }

    def settings(self, topic: str) -> dict[str, str]:
        return super().settings(topic) | {
            "TRIALCAST_KAFKA_SASL_MECHANISM": "PLAIN",
            "TRIALCAST_KAFKA_USERNAME": USER,
            "TRIALCAST_KAFKA_PASSWORD": self.password,
        }
