apiVersion: apps/v1
kind: Deployment
metadata:
  name: gateway
  labels: { app.kubernetes.io/name: gateway }
spec:
  strategy:
    rollingUpdate: { maxUnavailable: 0 }
  selector:
    matchLabels: { app.kubernetes.io/name: gateway }
  template:
    metadata:
      labels: { app.kubernetes.io/name: gateway }
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: { matchLabels: { app.kubernetes.io/name: gateway } }
      containers:
        - name: trialcast
          image: trialcast
          args: [serve, --host=0.0.0.0, --triton-backend=onnxruntime]
          resources:
            requests: { cpu: 500m, memory: 1Gi }
            limits: { cpu: 2, memory: 2Gi }
          env:
            - name: TRIALCAST_TOKENS
              valueFrom: { secretKeyRef: { name: gateway-tokens, key: tokens } }
            - { name: TRIALCAST_TLS_CERT_FILE, value: /etc/trialcast/tls/tls.crt }
            - { name: TRIALCAST_TLS_KEY_FILE, value: /etc/trialcast/tls/tls.key }
          ports:
            - { name: grpc, containerPort: 50051 }
            - { name: https, containerPort: 8080 }
          # Calls keep coming until every node has heard that the pod is leaving.
          lifecycle: { preStop: { sleep: { seconds: 5 } } }
          volumeMounts:
            - { name: tls, mountPath: /etc/trialcast/tls, readOnly: true }
      volumes:
        - { name: tls, secret: { secretName: gateway-tls } }
---
apiVersion: v1
kind: Service
metadata:
  name: gateway
spec:
  selector: { app.kubernetes.io/name: gateway }
  ports:
    - { name: grpc, port: 50051 }
    - { name: https, port: 8080 }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: gateway
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: gateway }
  minReplicas: 1
  maxReplicas: 3
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: 80 }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: gateway
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app.kubernetes.io/name: gateway }
