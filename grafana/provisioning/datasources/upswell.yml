apiVersion: 1

datasources:
  - name: Upswell metrics
    uid: upswell-metrics
    type: prometheus
    access: proxy
    url: http://prometheus:9090
    jsonData:
      timeInterval: 15s

  - name: Upswell history
    uid: upswell-history
    type: grafana-postgresql-datasource
    access: proxy
    url: postgres:5432
    user: upswell_reader
    jsonData:
      database: upswell
      sslmode: disable  # it stays on the stack's own network
      postgresVersion: 1500
      maxOpenConns: 10
      maxIdleConns: 2
    secureJsonData:
      password: $READER_DB_PASSWORD
