# The whole stack on one machine. Every published port is on loopback. See docs/deployment.md.
name: rumorwatch

x-rumorwatch: &rumorwatch
  image: rumorwatch
  pull_policy: never
  restart: unless-stopped
  init: true
  cap_drop: [ALL]
  depends_on:
    kafka: { condition: service_healthy }

x-environment: &environment
  RUMORWATCH_BROKER: kafka:19092
  RUMORWATCH_HOST: 0.0.0.0

services:
  kafka:
    image: apache/kafka:4.4.0
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@127.0.0.1:19093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_LISTENERS: INSIDE://:19092,OUTSIDE://:9092,CONTROLLER://127.0.0.1:19093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,OUTSIDE://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,OUTSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
      interval: 30s
      timeout: 20s
      start_period: 2m

  worker:
    <<: *rumorwatch
    build:
      context: ..
      dockerfile: deploy/Dockerfile
      args: { TORCH_INDEX: "${TORCH_INDEX:-}" }
    command: [worker, --port, "9470"]
    environment: *environment
    # Each worker locks a folder of its own in this volume.
    volumes: ["state:/data"]
    deploy: { replicas: 2 }

  notify:
    <<: *rumorwatch
    command: [notify, --alertmanager, "http://alertmanager:9093"]
    environment: *environment

  console:
    <<: *rumorwatch
    command: [console]
    ports: ["127.0.0.1:8470:8470"]
    environment:
      <<: *environment
      RUMORWATCH_CONSOLE_TOKEN: ${RUMORWATCH_CONSOLE_TOKEN:?set it to 16 or more random characters}
    volumes: ["console:/data"]

  ingest:
    <<: *rumorwatch
    profiles: [bluesky]
    command: [ingest, "${JETSTREAM_URL:-}", --format, bluesky]
    environment: *environment
    volumes: ["feed:/data"]

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]

  alertmanager:
    image: prom/alertmanager:v0.28.1
    restart: unless-stopped
    ports: ["127.0.0.1:9093:9093"]
    volumes: ["./alertmanager:/etc/alertmanager:ro", "alertmanager:/alertmanager"]

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set it to a password for Grafana's admin}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    volumes:
      - ./grafana/datasource.yml:/etc/grafana/provisioning/datasources/rumorwatch.yml:ro
      - ./grafana/provider.yml:/etc/grafana/provisioning/dashboards/rumorwatch.yml:ro
      - ./grafana/dashboard.json:/etc/grafana/dashboards/rumorwatch.json:ro
      - grafana:/var/lib/grafana

volumes: { kafka: {}, state: {}, console: {}, feed: {}, prometheus: {}, alertmanager: {}, grafana: {} }
