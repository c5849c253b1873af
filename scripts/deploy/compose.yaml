# A team's server: docs/reference/server.md says how to start it. No secret belongs in
# this file; the relay and the API each make their own, in their volumes.
name: engrim

x-service: &service
  build: {context: ../.., dockerfile: scripts/deploy/Dockerfile, target: engrim}
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-health: &health
  interval: 30s
  timeout: 10s
  start_period: 1m

services:
  # Holds and passes on sealed entries. It has no key to them.
  relay:
    <<: *service
    command: [relay, --hide-secret, --announce, "${ENGRIM_HOST:?set it to the server's DNS name, as in .env}", --http, "127.0.0.1:7374"]
    ports: ["7373:7373/tcp", "7373:7373/udp"]
    volumes: ["relay:/data"]
    networks:
      default:
        # The node below reaches the relay by its public name, without leaving the machine.
        aliases: ["${ENGRIM_HOST}"]
    healthcheck:
      <<: *health
      test: [CMD, curl, -fsS, "http://127.0.0.1:7374/healthz"]

  # A member of the team, so its volume holds the team's memory in the clear.
  node:
    <<: *service
    profiles: [api]
    command: [node, run]
    environment: {ENGRIM_DEVICE: server}
    volumes: ["memory:/data"]
    healthcheck:
      <<: *health
      test: [CMD-SHELL, "engrim status --json | grep -q '\"pid\"'"]

  # The HTTP API and the web page, on that member's store. Only Caddy's ports are published.
  api:
    <<: *service
    profiles: [api]
    command: [serve, --http, "0.0.0.0:8760", --ui, --public-host, "${ENGRIM_HOST}"]
    environment: {ENGRIM_DEVICE: server}
    volumes: ["memory:/data"]
    depends_on: [node]
    healthcheck:
      <<: *health
      # Through a pipe, since other users can read a command line.
      test: [CMD-SHELL, "sed 's/^/Authorization: Bearer /' http.token | curl -fsS -H @- http://127.0.0.1:8760/v1/health"]

  tls:
    <<: *service
    profiles: [api]
    build: {context: ../.., dockerfile: scripts/deploy/Dockerfile, target: tls}
    command: [run, --config, /etc/caddy/Caddyfile]
    environment:
      ENGRIM_HOST: ${ENGRIM_HOST}
      ENGRIM_API: api:8760
      CADDY_OPTIONS: ${CADDY_OPTIONS:-}
    ports: ["80:80", "443:443"]
    sysctls: {net.ipv4.ip_unprivileged_port_start: 0}
    volumes: ["certificates:/data", "./Caddyfile:/etc/caddy/Caddyfile:ro"]
    depends_on: [api]
    healthcheck:
      <<: *health
      test: [CMD, curl, -fsS, "http://127.0.0.1:8762"]

volumes:
  relay:
  memory:
  certificates:
