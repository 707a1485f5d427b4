apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: minio
  labels: { app.kubernetes.io/name: minio }
spec:
  serviceName: minio
  selector:
    matchLabels: { app.kubernetes.io/name: minio }
  template:
    metadata:
      labels: { app.kubernetes.io/name: minio }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      terminationGracePeriodSeconds: 60
      containers:
        - name: minio
          # A fork of MinIO, whose own images can no longer be pulled.
          image: pgsty/silo:RELEASE.2026-10-26T00-00-00Z
          args: [server, /data/objects]
          env:
            - { name: HOME, value: /tmp }
            - { name: MINIO_UPDATE, value: "off" }
            - { name: MINIO_BROWSER, value: "off" }
            - name: MINIO_ROOT_USER
              valueFrom: { secretKeyRef: { name: trialcast, key: TRIALCAST_S3_ACCESS_KEY } }
            - name: MINIO_ROOT_PASSWORD
              valueFrom: { secretKeyRef: { name: trialcast, key: TRIALCAST_S3_SECRET_KEY } }
          resources:
            requests: { cpu: 100m, memory: 512Mi }
            limits: { cpu: 2, memory: 2Gi }
          startupProbe: { httpGet: { path: /minio/health/live, port: 9000 }, periodSeconds: 5, timeoutSeconds: 5, failureThreshold: 120 }
          livenessProbe: { httpGet: { path: /minio/health/live, port: 9000 }, periodSeconds: 20, timeoutSeconds: 10 }
          readinessProbe: { httpGet: { path: /minio/health/cluster, port: 9000 }, timeoutSeconds: 5 }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: tmp, emptyDir: {} }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources: { requests: { storage: 50Gi } }
---
apiVersion: v1
kind: Service
metadata:
  name: minio
spec:
  clusterIP: None
  selector: { app.kubernetes.io/name: minio }
  ports:
    - { name: s3, port: 9000 }
