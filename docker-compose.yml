# The whole system on one machine. docs/operations.md says how to run it.
name: trialcast

x-settings: &settings
  TRIALCAST_DATABASE_URL: postgresql://trialcast:${POSTGRES_PASSWORD:-not-a-secret}@postgres:5432/trialcast
  TRIALCAST_S3_ENDPOINT: minio:9000
  TRIALCAST_S3_ACCESS_KEY: trialcast
  TRIALCAST_S3_SECRET_KEY: ${MINIO_PASSWORD:-not-a-secret}
  TRIALCAST_KAFKA_BOOTSTRAP_SERVERS: kafka:9092
  TRIALCAST_BROKER_URL: redis://:${VALKEY_PASSWORD:-not-a-secret}@valkey:6379/0
  TRIALCAST_TRITON_ADDRESS: triton:8001
  TRIALCAST_METRICS_HOST: 0.0.0.0
  TRIALCAST_METRICS_PORT: "9464"
  TRIALCAST_REFRESH_MINUTES: ${TRIALCAST_REFRESH_MINUTES:-}
  # Apart from those that you make, which it would otherwise rotate out.
  TRIALCAST_BACKUP_FOLDER: /var/backups/trialcast/daily
  TRIALCAST_BACKUP_MINUTES: ${TRIALCAST_BACKUP_MINUTES:-}
  TRIALCAST_BACKUP_KEEP: ${TRIALCAST_BACKUP_KEEP:-}
  TRIALCAST_NCBI_API_KEY: ${TRIALCAST_NCBI_API_KEY:-}
  TRIALCAST_NCBI_EMAIL: ${TRIALCAST_NCBI_EMAIL:-}

x-checks: &checks
  interval: 10s
  timeout: 10s
  retries: 6
  start_period: 3m

x-task: &task
  image: trialcast # built once, by `migrate`
  pull_policy: never
  environment: *settings
  networks: [default, stores]
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # Not in memory: downloads, shards and checkpoints pass through them.
  volumes: [/var/lib/trialcast, /tmp]

x-service: &service
  <<: *task
  restart: unless-stopped
  stop_grace_period: 40s
  depends_on:
    migrate: { condition: service_completed_successfully }
  networks:
    default: { aliases: [trialcast-metrics] } # Prometheus scrapes every address of this name
    stores: {}
  healthcheck:
    <<: *checks
    test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:9464/readyz')"]

x-trainer-image: &trainer-image
  image: trialcast-trainer # built once, by `labelled-data`
  volumes: ["training:/var/lib/trialcast", /tmp]

x-trainer: &trainer
  <<: [*trainer-image, *service]
  command: [scheduler, worker, --queue=gpu]
  shm_size: 1g
  depends_on:
    migrate: { condition: service_completed_successfully }
    labelled-data: { condition: service_completed_successfully }

x-triton: &triton
  image: nvcr.io/nvidia/tritonserver:26.07-py3
  command:
    - tritonserver
    - --model-repository=s3://http://minio:9000/trialcast/triton
    - --model-control-mode=explicit
    - --strict-readiness=false
    # One pool of threads for the machine's cores, and not one for each loaded version.
    - --backend-config=onnxruntime,enable-global-threadpool=1
    - --backend-config=onnxruntime,inter_op_thread_count=1
  environment:
    AWS_ACCESS_KEY_ID: trialcast
    AWS_SECRET_ACCESS_KEY: ${MINIO_PASSWORD:-not-a-secret}
    AWS_DEFAULT_REGION: us-east-1
    AWS_EC2_METADATA_DISABLED: "true"
    NVIDIA_TF32_OVERRIDE: "0" # so that a GPU gives the CPU's answers
    ORT_DISABLE_TELEMETRY: "1"
  user: "1000:1000"
  networks: [stores]
  restart: unless-stopped
  depends_on:
    migrate: { condition: service_completed_successfully }
  healthcheck:
    <<: *checks
    test: [CMD, curl, -fsS, "http://127.0.0.1:8000/v2/health/ready"]

x-gpu: &gpu
  resources:
    reservations:
      devices: [{ driver: nvidia, count: 1, capabilities: [gpu] }]

# A folder of the host, since `docker compose down -v` deletes volumes.
x-backups: &backups "${BACKUP_VOLUME:-./backups}:/var/backups/trialcast"

x-backing-up: &backing-up
  depends_on:
    migrate: { condition: service_completed_successfully }
    backup-folder: { condition: service_completed_successfully }
  volumes: [*backups, /var/lib/trialcast, /tmp]

services:
  migrate:
    <<: *task
    build: { context: ., dockerfile: deploy/Dockerfile, target: service }
    command: [migrate]
    depends_on:
      postgres: { condition: service_healthy }
      minio: { condition: service_healthy }
      kafka: { condition: service_healthy }
      valkey: { condition: service_healthy }

  gateway:
    <<: *service
    command: [serve, --host=0.0.0.0, --triton-backend=onnxruntime]
    environment:
      <<: *settings
      TRIALCAST_TOKENS: ${TRIALCAST_TOKENS:-}
      TRIALCAST_ADVISER_URL: ${TRIALCAST_ADVISER_URL:-}
      TRIALCAST_ADVISER_MODEL: ${TRIALCAST_ADVISER_MODEL:-}
      TRIALCAST_ADVISER_KEY: ${TRIALCAST_ADVISER_KEY:-}
      TRIALCAST_ADVISER_CONCURRENCY: ${TRIALCAST_ADVISER_CONCURRENCY:-}
      TRIALCAST_ADVISER_SECONDS: ${TRIALCAST_ADVISER_SECONDS:-}
      # Safe only while the ports are published on loopback. Tokens, if set, are still required.
      TRIALCAST_ALLOW_ANONYMOUS: "true"
    ports: ["127.0.0.1:50051:50051", "127.0.0.1:8080:8080"]

  miner:
    <<: *service
    command: [miner]

  corpus-worker:
    <<: [*backing-up, *service]
    command: [scheduler, worker, --queue=corpus]

  beat:
    <<: *service
    command: [scheduler, beat]
    container_name: trialcast-beat # so that it cannot be scaled
    volumes: ["beat:/var/lib/trialcast", /tmp]

  exporter:
    <<: *service
    command: [exporter]

  triton: *triton

  # For `docker compose run --rm cli COMMAND`.
  cli:
    <<: [*backing-up, *task]
    profiles: [cli]
    command: [status]

  # Docker makes a missing folder for root, and open to all. One that holds files is left alone.
  backup-folder:
    <<: *task
    user: "0:0"
    cap_add: [CHOWN, DAC_OVERRIDE, FOWNER]
    environment: {}
    networks: []
    network_mode: none
    entrypoint: [find, /var/backups/trialcast, -maxdepth, "0", -empty, -exec, chmod, "700", "{}", ;, -exec, chown, "10001:10001", "{}", ;]
    depends_on:
      migrate: { condition: service_completed_successfully } # which builds the image
    volumes: [*backups]

  labelled-data:
    <<: [*trainer-image, *task]
    profiles: [gpu, cpu-training]
    build: { context: ., dockerfile: deploy/Dockerfile, target: trainer }
    command: [data, download]

  gpu-worker:
    <<: *trainer
    profiles: [gpu]
    environment:
      <<: *settings
      TRIALCAST_REQUIRE_GPU: "true"
    deploy: *gpu

  cpu-trainer:
    <<: *trainer
    profiles: [cpu-training]

  triton-gpu:
    <<: *triton
    profiles: [gpu]
    entrypoint: [/opt/nvidia/nvidia_entrypoint.sh, sh, /etc/triton/on-gpu.sh] # the first is the image's own
    volumes: ["./deploy/triton:/etc/triton:ro"]
    deploy: *gpu
    networks:
      stores: { aliases: [triton] }

  postgres:
    image: postgres:18
    environment:
      POSTGRES_USER: trialcast
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-not-a-secret}
    shm_size: 256m
    restart: unless-stopped
    networks: [stores]
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      <<: *checks
      # Over TCP: while it first sets itself up, it answers on its socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=trialcast]

  minio:
    # A fork of MinIO, whose own images can no longer be pulled.
    image: ${MINIO_IMAGE:-pgsty/silo:RELEASE.2026-10-26T00-00-00Z}
    command: [server, /data]
    environment:
      MINIO_ROOT_USER: trialcast
      MINIO_ROOT_PASSWORD: ${MINIO_PASSWORD:-not-a-secret}
      MINIO_UPDATE: "off"
      MINIO_BROWSER: "off"
    restart: unless-stopped
    networks: [stores]
    volumes: ["minio:/data"]
    healthcheck:
      <<: *checks
      test: [CMD, mc, ready, local]

  kafka:
    image: apache/kafka:4.1.1
    env_file: k8s/components/stores/kafka.env
    environment:
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
    restart: unless-stopped
    stop_grace_period: 1m
    networks: [stores]
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      <<: *checks
      test: [CMD, bash, -c, "</dev/tcp/127.0.0.1/9092"]

  valkey:
    image: valkey/valkey:9
    # Unless it syncs always, it acknowledges jobs unwritten while its disk is busy.
    command: [--appendonly, "yes", --appendfsync, always, --maxmemory-policy, noeviction, --requirepass, "${VALKEY_PASSWORD:-not-a-secret}"]
    environment:
      REDISCLI_AUTH: ${VALKEY_PASSWORD:-not-a-secret}
    restart: unless-stopped
    networks: [stores]
    volumes: ["valkey:/data"]
    healthcheck:
      <<: *checks
      test: [CMD-SHELL, "valkey-cli ping | grep -q PONG"]

  prometheus:
    image: prom/prometheus:v3.5.0
    profiles: [monitoring]
    restart: unless-stopped
    networks: [default, stores]
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./deploy/monitoring/prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    healthcheck:
      <<: *checks
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:9090/-/ready"]

  alertmanager:
    image: prom/alertmanager:v0.28.1
    profiles: [monitoring]
    entrypoint: [sh, /etc/alertmanager/start.sh]
    command: [--storage.path=/alertmanager]
    environment:
      ALERT_WEBHOOK_URL: ${ALERT_WEBHOOK_URL:-}
    restart: unless-stopped
    ports: ["127.0.0.1:9093:9093"]
    volumes: ["./deploy/monitoring/alertmanager:/etc/alertmanager:ro", "alertmanager:/alertmanager"]
    healthcheck:
      <<: *checks
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:9093/-/ready"]

  grafana:
    image: grafana/grafana:12.1.0
    profiles: [monitoring]
    env_file: deploy/monitoring/grafana/grafana.env
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./deploy/monitoring/grafana/datasources:/etc/grafana/provisioning/datasources:ro
      - ./deploy/monitoring/grafana/dashboards:/etc/grafana/provisioning/dashboards:ro
    healthcheck:
      <<: *checks
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:3000/api/health"]

networks:
  # The host has no address on it, so its users reach neither the stores nor Triton.
  stores:
    internal: true
    driver_opts: { com.docker.network.bridge.inhibit_ipv4: "true" }

volumes:
  alertmanager:
  beat:
  kafka:
  minio:
  postgres:
  prometheus:
  training:
  valkey:
