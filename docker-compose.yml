# A whole gcensor cluster on one Docker host. docs/deploy.md says how to make the secrets in .env.
# It needs Compose 2.23.1 or newer, for the `content` of a config.
# The cluster tests run these commands with these variables, on other hosts, ports and folders.
name: gcensor

x-gcensor: &gcensor
  build: {context: ., dockerfile: deploy/Dockerfile}
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-s3-keys: &s3-keys
  AWS_ACCESS_KEY_ID: gcensor
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?set it in .env as docs/deploy.md shows}

x-s3-client: &s3-client
  <<: *s3-keys
  AWS_ENDPOINT_URL: http://s3:8333
  AWS_DEFAULT_REGION: us-east-1
  AWS_EC2_METADATA_DISABLED: "true"

x-ray-client: &ray-client
  <<: *s3-client
  GCENSOR_RAY_TOKEN: ${GCENSOR_RAY_TOKEN:?set it in .env as docs/deploy.md shows}
  MLFLOW_TRACKING_TOKEN: ${GCENSOR_TOKEN:?set it in .env as docs/deploy.md shows}

x-tokens: &tokens
  GCENSOR_TOKEN: ${GCENSOR_TOKEN:?set it in .env as docs/deploy.md shows}
  GCENSOR_READ_TOKEN: ${GCENSOR_READ_TOKEN:-}

x-checks: &checks {interval: 10s, timeout: 10s, retries: 6, start_period: 2m}

x-node: &node
  <<: *gcensor
  environment:
    <<: *ray-client
    # 1 GiB. Ray would ask for 30% of the host's memory, though datasets and models bypass its store.
    RAY_DEFAULT_OBJECT_STORE_MAX_MEMORY_BYTES: "1073741824"
  shm_size: 2gb # for that store, and for NCCL between the GPUs of one node
  ulimits: {nofile: 65536}
  healthcheck:
    <<: *checks
    test: [CMD, curl, -fsS, "http://127.0.0.1:52365/api/healthz"]

# A worker has no volume: its home is only a cache, and replicas cannot share one.
x-worker: &worker
  <<: *node
  command: [gcensor, node, "--address=ray-head:6379", --health-port=52365]
  depends_on:
    ray-head: {condition: service_healthy}

services:
  api:
    <<: *gcensor
    command: [gcensor, up, --port=8000]
    environment:
      <<: [*ray-client, *tokens]
      GCENSOR_HOST: 0.0.0.0
      GCENSOR_ALLOWED_HOSTS: ${GCENSOR_ALLOWED_HOSTS:-api}
      GCENSOR_RAY_ADDRESS: http://ray-head:8265
      GCENSOR_MLFLOW_URI: http://mlflow:5000
      GCENSOR_MLFLOW_PUBLIC_URL: ${GCENSOR_MLFLOW_PUBLIC_URL:-http://localhost:5000}
      GCENSOR_DATABASE_URL: postgresql+psycopg://gcensor:${POSTGRES_PASSWORD:?set it in .env as docs/deploy.md shows}@postgres:5432/gcensor
      GCENSOR_STORAGE_URL: s3://gcensor/storage
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["api:/var/lib/gcensor"]
    healthcheck:
      <<: *checks
      test: [CMD, curl, -fsS, "http://127.0.0.1:8000/readyz"]
    depends_on:
      postgres: {condition: service_healthy}
      bucket: {condition: service_completed_successfully}
      mlflow: {condition: service_healthy}
      ray-head: {condition: service_healthy}

  ray-head:
    <<: *node
    # No CPUs, so that no trial can starve the jobs' drivers, which run here.
    command:
      [gcensor, node, --head, --host=ray-head, --port=6379, --ray-port=8265, --health-port=52365, --cpus=0]
    volumes: ["ray-head:/var/lib/gcensor"]

  worker:
    <<: *worker
    cpus: ${WORKER_CPUS:-2} # Ray reads the limit, so that replicas do not each claim every core

  gpu-worker:
    <<: *worker
    profiles: [gpu]
    build: {context: ., dockerfile: deploy/Dockerfile, args: {TORCH: "${GPU_TORCH:-cu130}"}}
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: all, capabilities: [gpu]}]

  mlflow:
    <<: *gcensor
    command:
      - mlflow
      - server
      - --host=0.0.0.0
      - --port=5000
      - --workers=1
      - --app-name=gcensor # asks for the API's tokens
      - --artifacts-destination=s3://gcensor/mlflow
    environment:
      <<: [*s3-client, *tokens]
      GCENSOR_ALLOWED_HOSTS: mlflow,${GCENSOR_ALLOWED_HOSTS:-}
      MLFLOW_BACKEND_STORE_URI: postgresql+psycopg://gcensor:${POSTGRES_PASSWORD:?set it in .env as docs/deploy.md shows}@postgres:5432/mlflow
      MLFLOW_SERVER_ENABLE_JOB_EXECUTION: "false"
      MLFLOW_DISABLE_TELEMETRY: "true"
      DO_NOT_TRACK: "true"
      MLFLOW_MODEL_CATALOG_URI: ""
      MLFLOW_ENABLE_AI_GATEWAY: "false"
    ports: ["127.0.0.1:5000:5000"]
    healthcheck:
      <<: *checks
      test: [CMD, curl, -fsS, "http://127.0.0.1:5000/health"]
    depends_on:
      postgres: {condition: service_healthy}
      bucket: {condition: service_completed_successfully}

  postgres:
    image: postgres:15.18-bookworm
    restart: unless-stopped
    environment:
      POSTGRES_USER: gcensor
      POSTGRES_DB: gcensor
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env as docs/deploy.md shows}
    configs: [{source: databases, target: /docker-entrypoint-initdb.d/databases.sql}]
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      <<: *checks
      # Over TCP, which opens only once the databases have been made.
      test: [CMD, pg_isready, --host=127.0.0.1, --port=5432, --username=gcensor]

  s3:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    command:
      - server
      - -dir=/data
      - -ip=127.0.0.1 # its inner servers ask for no key, so only S3 itself faces the network
      - -ip.bind=127.0.0.1
      - -master.peers=none
      - -master.volumePreallocate=false
      - -master.volumeSizeLimitMB=256
      - -volume.max=0 # as many as fit on the disk
      - -volume.preStopSeconds=0
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port=8333
      - -s3.port.iceberg=0
    environment: *s3-keys
    volumes: ["s3:/data"]
    healthcheck:
      <<: *checks
      test: [CMD, wget, -qO-, "http://127.0.0.1:8333/healthz"]

  bucket:
    <<: *gcensor
    restart: "no"
    command:
      - python
      - -c
      - |
        import boto3
        s3 = boto3.client("s3")
        if "gcensor" not in [bucket["Name"] for bucket in s3.list_buckets().get("Buckets", [])]:
            s3.create_bucket(Bucket="gcensor")
    environment: *s3-client
    depends_on:
      s3: {condition: service_healthy}

configs:
  databases: # MLflow needs its own, since it and gcensor each keep a table `alembic_version`
    content: CREATE DATABASE mlflow;

volumes: {api: {}, ray-head: {}, postgres: {}, s3: {}}
