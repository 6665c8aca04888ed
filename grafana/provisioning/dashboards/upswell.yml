apiVersion: 1

providers:
  - name: upswell
    folder: Upswell
    type: file
    options:
      path: /etc/upswell/dashboards
