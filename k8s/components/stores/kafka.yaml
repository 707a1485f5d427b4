apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: kafka
  labels: { app.kubernetes.io/name: kafka }
spec:
  serviceName: kafka
  selector:
    matchLabels: { app.kubernetes.io/name: kafka }
  template:
    metadata:
      labels: { app.kubernetes.io/name: kafka }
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
        - name: kafka
          image: apache/kafka:4.1.1
          envFrom:
            - configMapRef: { name: kafka }
          env:
            - name: NAMESPACE
              valueFrom: { fieldRef: { fieldPath: metadata.namespace } }
            # In full, since KEDA calls from another namespace.
            - { name: KAFKA_ADVERTISED_LISTENERS, value: "PLAINTEXT://kafka.$(NAMESPACE).svc:9092" }
          resources:
            requests: { cpu: 250m, memory: 1Gi }
            limits: { cpu: 2, memory: 2Gi }
          startupProbe: { tcpSocket: { port: 9092 }, periodSeconds: 5, timeoutSeconds: 5, failureThreshold: 120 }
          livenessProbe: { tcpSocket: { port: 9092 }, periodSeconds: 20, timeoutSeconds: 10 }
          readinessProbe: { tcpSocket: { port: 9092 }, timeoutSeconds: 5 }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          # The image writes its settings anew at each start.
          volumeMounts:
            - { name: data, mountPath: /var/lib/kafka/data }
            - { name: config, mountPath: /opt/kafka/config }
            - { name: logs, mountPath: /opt/kafka/logs }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: config, emptyDir: {} }
        - { name: logs, emptyDir: {} }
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
  name: kafka
spec:
  clusterIP: None
  selector: { app.kubernetes.io/name: kafka }
  ports:
    - { name: kafka, port: 9092 }
