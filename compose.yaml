# Settings come from a file called .env beside this one. docs/deployment.md lists what it needs.
x-agencycore: &agencycore
  build: .
  env_file: .env
  environment:
    DATABASE_URL: postgresql://agencycore:${POSTGRES_PASSWORD:?}@postgres/agencycore
    INNGEST_BASE_URL: http://inngest:8288
    # A proxy on this machine arrives from Docker's networks. With "*", a client could name its own address.
    FORWARDED_ALLOW_IPS: 172.16.0.0/12,192.168.0.0/16
  volumes: [home:/home/agencycore] # It keeps the embedding model.
  restart: unless-stopped
  depends_on:
    release: {condition: service_completed_successfully}
    inngest: {condition: service_started}

services:
  postgres:
    image: pgvector/pgvector:pg17
    environment:
      POSTGRES_USER: agencycore
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: [postgres:/var/lib/postgresql/data]
    shm_size: 512mb
    healthcheck: {test: pg_isready -h localhost -U agencycore, interval: 2s, retries: 30}
    restart: unless-stopped

  redis:
    image: redis:7
    command: redis-server --appendonly yes
    volumes: [redis:/data]
    healthcheck: {test: redis-cli ping, interval: 2s, retries: 30}
    restart: unless-stopped

  # Nothing outside needs it, so none of its ports is published. Its dashboard, which has no login, is off.
  inngest:
    image: inngest/inngest:v1.43.0
    command: >-
      inngest start --host 0.0.0.0 --no-ui --queue-workers 600
      --redis-uri redis://redis:6379 --sqlite-dir /home/inngest
    environment:
      DO_NOT_TRACK: "1"
      INNGEST_EVENT_KEY: ${INNGEST_EVENT_KEY:?}
      INNGEST_SIGNING_KEY: ${INNGEST_SIGNING_KEY:?}
    volumes: [inngest:/home/inngest] # It does not run as root, and a volume elsewhere would be root's.
    depends_on:
      redis: {condition: service_healthy}
    restart: unless-stopped

  release:
    <<: *agencycore
    command: release
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  web:
    <<: *agencycore
    ports: ["127.0.0.1:8008:8008"]
    healthcheck:
      test: [CMD, python, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:8008/health')"]
      start_period: 30s

  worker:
    <<: *agencycore
    command: worker
    stop_grace_period: 30s

volumes:
  home:
  inngest:
  postgres:
  redis:
