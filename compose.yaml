# A team server: nginx in front of several clusterdeck processes. See docs/deployment/team-server.md.
name: clusterdeck

services:
  proxy:
    image: nginx:stable-alpine
    restart: unless-stopped
    ports:
      - "${CLUSTERDECK_LISTEN:-127.0.0.1:8050}:8080"
    volumes:
      - ./deploy/nginx.conf:/etc/nginx/conf.d/default.conf:ro
    networks: [front]
    depends_on:
      # nginx looks the replicas up as it starts.
      clusterdeck: { condition: service_healthy, restart: true }

  clusterdeck:
    build: .
    restart: unless-stopped
    init: true
    deploy:
      replicas: ${CLUSTERDECK_REPLICAS:-2}
    environment:
      CLUSTERDECK_TOKEN: ${CLUSTERDECK_TOKEN:?set it to a secret of at least 12 characters}
      CLUSTERDECK_PUBLIC_URL: ${CLUSTERDECK_PUBLIC_URL:-http://localhost:8050/}
      CLUSTERDECK_REDIS: redis://redis:6379
      CLUSTERDECK_SCHEDULER: ${CLUSTERDECK_SCHEDULER:-}
    volumes:
      - data:/data
    networks: [front, back]
    depends_on:
      redis: { condition: service_healthy }

  redis:
    image: redis:7-alpine
    restart: unless-stopped
    # Only a cache: nothing goes to disk, and the least recently used results make room.
    command:
      - redis-server
      - --save
      - ""
      - --appendonly
      - "no"
      - --maxmemory
      - 1gb
      - --maxmemory-policy
      - allkeys-lru
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s
    networks: [back]

networks:
  front:
  back:
    internal: true

volumes:
  data:
