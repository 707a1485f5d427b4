apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: stores
spec:
  podSelector:
    matchExpressions:
      - { key: app.kubernetes.io/name, operator: In, values: [postgres, minio, kafka, valkey] }
  ingress:
    - from:
        - podSelector:
            matchExpressions:
              - { key: app.kubernetes.io/name, operator: NotIn, values: [triton, prometheus, grafana] }
      ports: [{ port: 5432 }, { port: 9000 }, { port: 9092 }, { port: 6379 }]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: minio
spec:
  podSelector: { matchLabels: { app.kubernetes.io/name: minio } }
  ingress:
    - from:
        - podSelector: { matchLabels: { app.kubernetes.io/name: triton } }
      ports: [{ port: 9000 }]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: kafka
spec:
  podSelector: { matchLabels: { app.kubernetes.io/name: kafka } }
  ingress:
    - from:
        - namespaceSelector: { matchLabels: { kubernetes.io/metadata.name: keda } }
      ports: [{ port: 9092 }]
