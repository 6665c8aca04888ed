"""Builds the Grafana dashboards. `make dashboards` writes them to grafana/dashboards/."""
