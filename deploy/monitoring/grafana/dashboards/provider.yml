apiVersion: 1
providers:
  - name: lipdrift
    type: file
    options:
      path: /etc/grafana/provisioning/dashboards
