# GRAFANA_PASSWORD=... docker compose -f deploy/compose.yaml up --build
# The service is at 127.0.0.1:50051, Prometheus at :9090 and the Grafana dashboard at :3000.
# Teaching needs the token that the server makes. To copy it into a file of your own:
#   (umask 077; docker exec lipdrift-lipdrift-1 cat /people/.config/lipdrift-server/token > token)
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
    environment:
      LIPDRIFT_TEACH: /people
      XDG_CONFIG_HOME: /people/.config # so that the server's token outlasts the container
      # The port is published on loopback alone, so the token never leaves this machine. Before you
      # publish it any wider, replace this with LIPDRIFT_TLS_CERTIFICATE and LIPDRIFT_TLS_KEY.
      LIPDRIFT_PROXY_ENCRYPTS: "true"
      # LIPDRIFT_TOKEN_FILE: /secrets/tokens
      # LIPDRIFT_BANK: /banks
    volumes:
      - people:/people
      # Mount folders, since a mounted file does not see its replacement.
      # - ./secrets:/secrets:ro
      # - ./banks:/banks:ro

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
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?choose a password for the user admin}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/provisioning/dashboards/lipdrift.json
    volumes:
      - ./monitoring/grafana:/etc/grafana/provisioning:ro

volumes:
  people:
