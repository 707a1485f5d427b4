# pod.yaml again, since a CronJob keeps its pod at another path. A test holds the two together.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: any
spec:
  jobTemplate:
    spec:
      template:
        spec:
          automountServiceAccountToken: false
          enableServiceLinks: false
          securityContext:
            runAsNonRoot: true
            runAsUser: 10001
            runAsGroup: 10001
            fsGroup: 10001
            fsGroupChangePolicy: OnRootMismatch
            seccompProfile: { type: RuntimeDefault }
          containers:
            - name: trialcast
              envFrom:
                - configMapRef: { name: trialcast }
                - secretRef: { name: trialcast }
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: { drop: [ALL] }
              volumeMounts:
                - { name: home, mountPath: /var/lib/trialcast }
                - { name: tmp, mountPath: /tmp }
                - { name: stores-ca, mountPath: /etc/trialcast/stores-ca, readOnly: true }
          volumes:
            - { name: home, emptyDir: {} }
            - { name: tmp, emptyDir: {} }
            - { name: stores-ca, configMap: { name: stores-ca, optional: true } }
