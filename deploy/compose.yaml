# The server with PostgreSQL. Its settings go in .env beside this file; see docs/app.md.
name: waveport

services:
  waveport:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    env_file: .env
    environment:
      WAVEPORT_DATABASE_URL: postgresql://waveport:${POSTGRES_PASSWORD}@database/waveport
    ports:
      - 127.0.0.1:8000:8000 # for the TLS proxy on this machine
    volumes:
      - credentials:/data
    networks: [default, queue]
    depends_on:
      database:
        condition: service_healthy
    restart: unless-stopped
    stop_grace_period: 60s
    init: true
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  database:
    image: postgres:17
    environment:
      POSTGRES_USER: waveport
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env, with letters and digits only}
    volumes:
      - database:/var/lib/postgresql/data
    networks: [queue]
    healthcheck:
      # By TCP, because the first start briefly runs a server that has only a socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=waveport]
      interval: 5s
      retries: 12
    restart: unless-stopped

networks:
  queue:
    internal: true

volumes:
  credentials:
  database:
