apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - namespace.yaml
  - gateway.yaml
  - miner.yaml
  - scheduler.yaml
  - exporter.yaml
  - triton.yaml
  - jobs.yaml
  - network-policies.yaml

configMapGenerator:
  - name: trialcast
    literals:
      - TRIALCAST_S3_BUCKET=trialcast
      - TRIALCAST_S3_REGION=us-east-1
      - TRIALCAST_TRITON_ADDRESS=triton:8001
      - TRIALCAST_METRICS_HOST=0.0.0.0
      - TRIALCAST_METRICS_PORT=9464

# What the pods of `trialcast` share is in these.
patches:
  - path: patches/pod.yaml
    target: { kind: Deployment|StatefulSet|Job, labelSelector: app.kubernetes.io/name!=triton }
  - path: patches/probes.yaml
    target: { kind: Deployment|StatefulSet, labelSelector: app.kubernetes.io/name!=triton }
  - path: patches/cron-pod.yaml
    target: { kind: CronJob }
