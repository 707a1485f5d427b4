# Scales the miners on Kafka's lag. Needs KEDA.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [miner.yaml]
