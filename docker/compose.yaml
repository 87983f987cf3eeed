# A Prefect server on PostgreSQL, and a GPU worker that registers the deployments and runs them.
# The profile `search` adds the search page. docs/docker.md lists the variables. With no GPU, add
# compose.cpu.yaml.
name: shotseek

services:
  database:
    image: postgres:15.18
    init: true
    restart: unless-stopped
    environment:
      POSTGRES_USER: prefect
      POSTGRES_DB: prefect
      POSTGRES_PASSWORD: ${SHOTSEEK_DB_PASSWORD:?choose a password for the database}
    volumes:
      - database:/var/lib/postgresql/data
    networks: [database]
    healthcheck:
      # Over TCP, since a server that only sets the database up answers on the socket first.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, prefect]
      interval: 10s
      start_period: 2m

  server:
    image: shotseek
    pull_policy: never # the worker builds it
    restart: unless-stopped
    command: prefect server start --host 0.0.0.0 --port 4200
    environment:
      PREFECT_SERVER_DATABASE_DRIVER: postgresql+asyncpg
      PREFECT_SERVER_DATABASE_HOST: database
      PREFECT_SERVER_DATABASE_NAME: prefect
      PREFECT_SERVER_DATABASE_USER: prefect
      PREFECT_SERVER_DATABASE_PASSWORD: ${SHOTSEEK_DB_PASSWORD:?choose a password for the database}
      PREFECT_SERVER_UI_API_URL: /api
      PREFECT_SERVER_UI_STATIC_DIRECTORY: /tmp/ui # the installed package is not writable
      PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT: "false"
    ports:
      # Whoever reaches this port can run code on the worker.
      - 127.0.0.1:${SHOTSEEK_PREFECT_PORT:-4200}:4200
    networks: [default, database]
    depends_on:
      database:
        condition: service_healthy
    healthcheck:
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:4200/api/ready', trust_env=False).raise_for_status()"]
      interval: 10s
      start_period: 5m

  worker:
    image: shotseek
    pull_policy: never
    build:
      context: ..
      dockerfile: docker/Dockerfile
    restart: unless-stopped
    user: ${SHOTSEEK_USER:-1000:1000}
    command: >-
      shotseek deploy /videos --store /data/store --profile ${SHOTSEEK_PROFILE:-vireo21}
      ${SHOTSEEK_CRON:+--cron "${SHOTSEEK_CRON}"} ${SHOTSEEK_OPTIONS:-}
    environment:
      PREFECT_API_URL: http://server:4200/api
      PREFECT_UI_URL: http://127.0.0.1:${SHOTSEEK_PREFECT_PORT:-4200}
      PREFECT_RUNNER_SERVER_ENABLE: "true" # for the health check, on the container's own loopback
      PREFECT_RUNNER_SERVER_HOST: 127.0.0.1
      TZ: ${TZ:-UTC}
    volumes:
      - &source
        type: bind
        source: ${SHOTSEEK_SOURCE:?name the folder of videos}
        target: /videos
        read_only: true
        bind:
          create_host_path: false # a mistyped folder is an error, not an empty archive
      - ${SHOTSEEK_DATA:-data}:/data
      - ${SHOTSEEK_WEIGHTS:-weights}:/weights:ro
      - cache:/cache
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: all
              capabilities: [gpu, compute, utility, video]
    depends_on:
      server:
        condition: service_healthy
    stop_grace_period: 1m
    healthcheck:
      # Fails when the worker has stopped asking the server for runs.
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:8080/health', trust_env=False).raise_for_status()"]
      interval: 30s
      start_period: 5m

  search:
    profiles: [search] # left out unless asked for, since it needs a token
    image: shotseek
    pull_policy: never
    restart: unless-stopped
    user: ${SHOTSEEK_USER:-1000:1000}
    command: shotseek serve --store /data/store --host 0.0.0.0 --port 8321
    environment:
      SHOTSEEK_TOKEN: ${SHOTSEEK_TOKEN:-} # it does not start without one
      SHOTSEEK_DRES_URL: ${SHOTSEEK_DRES_URL:-}
      SHOTSEEK_DRES_USER: ${SHOTSEEK_DRES_USER:-}
      SHOTSEEK_DRES_PASSWORD: ${SHOTSEEK_DRES_PASSWORD:-}
    volumes:
      - *source
      - ${SHOTSEEK_DATA:-data}:/data # it writes only store/work, which may not be there yet to mount
      - ${SHOTSEEK_WEIGHTS:-weights}:/weights:ro
      - cache:/cache
    ports:
      - ${SHOTSEEK_SEARCH_HOST:-127.0.0.1}:${SHOTSEEK_SEARCH_PORT:-8321}:8321
    networks: [search] # apart from Prefect, which has no login
    healthcheck:
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:8321/api/health', trust_env=False).raise_for_status()"]
      interval: 30s
      start_period: 5m

networks:
  database:
    internal: true
  search:

volumes:
  cache:
  data:
  database:
  weights:
