# The whole stack on one host. Run `make passwords` first; docs/deployment.md has the rest.
name: upswell

x-service: &service
  restart: unless-stopped
  logging:
    driver: local  # it rotates

x-probe: &probe
  interval: 10s
  timeout: 10s
  retries: 6
  start_period: 60s

x-upswell: &upswell
  build: .
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  environment: &store
    UPSWELL_STORE__URL: postgresql://upswell_monitor:${MONITOR_DB_PASSWORD:?run make passwords}@postgres/upswell

services:
  # It has no fixed name or host port, so that `--scale monitor=3` works. The image checks its health.
  monitor:
    <<: [*service, *upswell]
    command: [run, --config, /etc/upswell/upswell.toml]
    depends_on:
      kafka: {condition: service_healthy}
      postgres: {condition: service_healthy}
    env_file:
      - {path: monitor.env, required: false}
    volumes:
      - ./deploy/upswell.toml:/etc/upswell/upswell.toml:ro
      - monitor:/var/lib/upswell
    stop_grace_period: 60s

  demo:
    <<: *upswell
    profiles: [demo]
    entrypoint: [sh, /etc/upswell/demo.sh]
    depends_on:
      monitor: {condition: service_healthy}  # it makes the state, in its own time zone
    environment:
      <<: *store
      UPSWELL_KAFKA__BOOTSTRAP_SERVERS: kafka:19092  # never the cluster in upswell.toml
    volumes:
      - ./deploy/demo.sh:/etc/upswell/demo.sh:ro
    healthcheck:
      disable: true

  kafka:
    <<: *service
    image: apache/kafka:4.3.1
    ports: ["127.0.0.1:9092:9092"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: HOST://:9092,STACK://:19092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,STACK://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,STACK:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: STACK
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_NUM_PARTITIONS: 6  # the most workers that can share a topic
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    volumes:
      - kafka:/var/lib/kafka/data
    healthcheck:
      <<: *probe
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
      interval: 20s  # each check starts a JVM
      timeout: 20s

  postgres:
    <<: *service
    image: postgres:18.6
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run make passwords}
      MONITOR_DB_PASSWORD: ${MONITOR_DB_PASSWORD:?run make passwords}
      READER_DB_PASSWORD: ${READER_DB_PASSWORD:?run make passwords}
    volumes:
      - ./deploy/postgres/roles.sql:/docker-entrypoint-initdb.d/roles.sql:ro
      - postgres:/var/lib/postgresql
    shm_size: 256mb
    healthcheck:
      <<: *probe
      # Over TCP: while the roles are being made, the server listens on its socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, postgres]

  prometheus:
    <<: *service
    image: prom/prometheus:v3.13.5
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./deploy/prometheus/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./deploy/prometheus/rules.yml:/etc/prometheus/rules.yml:ro
      - prometheus:/prometheus
    healthcheck:
      <<: *probe
      test: [CMD, promtool, check, ready]

  grafana:
    <<: *service
    image: grafana/grafana:13.3.1
    ports: ["127.0.0.1:3000:3000"]
    depends_on:
      postgres: {condition: service_healthy}
      prometheus: {condition: service_healthy}
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_ADMIN_PASSWORD:?run make passwords}
      GF_SECURITY_SECRET_KEY: ${GRAFANA_SECRET_KEY:?run make passwords}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/upswell/dashboards/overview.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      # The data sources are plugins, which each start would otherwise replace with their newest.
      GF_PLUGINS_PREINSTALL_AUTO_UPDATE: "false"
      GF_SNAPSHOTS_EXTERNAL_ENABLED: "false"  # a snapshot would publish customers' words
      READER_DB_PASSWORD: ${READER_DB_PASSWORD:?run make passwords}
    volumes:
      - ./grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ./grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./grafana/dashboards:/etc/upswell/dashboards:ro
      - grafana:/var/lib/grafana
    healthcheck:
      <<: *probe
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]

  mailpit:
    <<: *service
    image: axllent/mailpit:v1.30.5
    ports: ["127.0.0.1:8025:8025"]
    environment:
      MP_DATABASE: /data/mailpit.db
      MP_MAX_AGE: 30d  # alerts quote customers
    volumes:
      - mailpit:/data
    healthcheck:
      <<: *probe
      test: [CMD, /mailpit, readyz]

volumes:
  monitor:
  kafka:
  postgres:
  prometheus:
  grafana:
  mailpit:
