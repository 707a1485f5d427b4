apiVersion: 1
providers:
  - name: trialcast
    type: file
    options: { path: /etc/grafana/provisioning/dashboards/trialcast.json }
