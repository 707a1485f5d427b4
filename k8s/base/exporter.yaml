apiVersion: apps/v1
kind: Deployment
metadata:
  name: exporter
  labels: { app.kubernetes.io/name: exporter }
spec:
  replicas: 1
  selector:
    matchLabels: { app.kubernetes.io/name: exporter }
  template:
    metadata:
      labels: { app.kubernetes.io/name: exporter }
    spec:
      containers:
        - name: trialcast
          image: trialcast
          args: [exporter]
          resources:
            requests: { cpu: 50m, memory: 256Mi }
            limits: { cpu: 1, memory: 512Mi }
---
# Prometheus scrapes every address of this name, ready or not.
apiVersion: v1
kind: Service
metadata:
  name: trialcast-metrics
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: { app.kubernetes.io/component: service }
  ports:
    - { name: metrics, port: 9464 }
