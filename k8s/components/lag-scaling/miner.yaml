apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: miner
spec:
  scaleTargetRef: { name: miner }
  minReplicaCount: 1
  maxReplicaCount: 6 # one for each partition
  triggers:
    - type: kafka
      metadata:
        bootstrapServersFromEnv: TRIALCAST_KAFKA_BOOTSTRAP_SERVERS
        topic: trialcast.articles
        consumerGroup: trialcast.articles.miners
        lagThreshold: "20000"
        offsetResetPolicy: earliest
