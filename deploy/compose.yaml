# docker compose -f deploy/compose.yaml up --build
# The service is at 127.0.0.1:50051, Prometheus at :9090 and the Grafana dashboard at :3000.
name: lipdrift

services:
  lipdrift:
    image: lipdrift
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    ports: ["127.0.0.1:50051:50051"]
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 25s # longer than the server's own --grace
    restart: unless-stopped
    # To serve your own banks, mount their folder (a mounted file does not see replacements):
    # volumes: ["./banks:/banks:ro"]
    # environment: {LIPDRIFT_BANK: /banks}

  prometheus:
    image: prom/prometheus:v2.53.0
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./monitoring/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./monitoring/alerts.yml:/etc/prometheus/alerts.yml:ro

  grafana:
    image: grafana/grafana:11.2.0
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/provisioning/dashboards/lipdrift.json
    volumes:
      - ./monitoring/grafana:/etc/grafana/provisioning:ro
