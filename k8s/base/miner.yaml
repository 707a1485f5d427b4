apiVersion: apps/v1
kind: Deployment
metadata:
  name: miner
  labels: { app.kubernetes.io/name: miner }
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: miner }
  template:
    metadata:
      labels: { app.kubernetes.io/name: miner }
    spec:
      containers:
        - name: trialcast
          image: trialcast
          args: [miner]
          resources:
            requests: { cpu: 500m, memory: 512Mi }
            limits: { cpu: 2, memory: 1536Mi }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: miner
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app.kubernetes.io/name: miner }
