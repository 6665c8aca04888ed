name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.13"]
    container:
      image: python:${{ matrix.python }}-bookworm
      options: --init --shm-size 1g
    steps:
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: bash .ci/run

  stack:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Bring the stack up, with two workers
        run: |
          make passwords
          docker compose up --build --detach --wait --scale monitor=2
          docker compose run --rm --no-deps demo
      - name: The demo reaches Prometheus, Mailpit and Grafana
        run: |
          source .env
          await() {
            for _ in $(seq 60); do
              curl --silent "${@:2}" | jq --exit-status "$1" && return
              sleep 5
            done
            return 1
          }
          grafana=(--user "admin:$GRAFANA_ADMIN_PASSWORD")
          await '.data.result[0].value[1] == "2"' \
            http://127.0.0.1:9090/api/v1/query --data 'query=sum(upswell_healthy)'
          await '.total > 0' http://127.0.0.1:8025/api/v1/messages
          await 'length == 3' "${grafana[@]}" 'http://127.0.0.1:3000/api/search?tag=upswell'
          await '.status == "OK"' "${grafana[@]}" \
            http://127.0.0.1:3000/api/datasources/uid/upswell-metrics/health
          rates=$(jq '{from: "now-16w", to: "now",
            queries: first(.panels[] | select(.type == "timeseries") | .targets)}' \
            grafana/dashboards/overview.json)
          await '.results.A.frames[0].data.values[0] | length > 5' "${grafana[@]}" \
            http://127.0.0.1:3000/api/ds/query --json "$rates"
      - name: Run the Kafka tests against Apache Kafka
        run: make test ARGS="tests/connectors tests/daemon"
        env:
          UPSWELL_TEST_KAFKA: 127.0.0.1:9092
      - if: failure()
        run: docker compose logs --tail 200
