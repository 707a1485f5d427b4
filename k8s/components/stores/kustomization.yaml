# One replica of each store, without TLS, inside the namespace's network policies.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [postgres.yaml, minio.yaml, kafka.yaml, valkey.yaml, network-policies.yaml]
configMapGenerator:
  - name: kafka
    envs: [kafka.env]
  - name: trialcast
    behavior: merge
    literals:
      - TRIALCAST_S3_ENDPOINT=minio:9000
      - TRIALCAST_KAFKA_BOOTSTRAP_SERVERS=kafka.trialcast.svc:9092
