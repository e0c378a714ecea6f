# docker compose up --build --wait                       a server, a worker and PostgreSQL, on 127.0.0.1:50051
# docker compose up --wait --scale worker=4              more workers
# LAYERLAB_PUBLIC_HOST=lab.example.edu, in .env          open to other machines, with TLS and tokens
# docker compose run --rm grade hw1.toml class.zip --out results
#
# docs/deployment.md has the rest.
name: layerlab

x-confined: &confined
  build: .
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

# On a kernel without Landlock, the sandbox is a chroot in /tmp and a user of its own. Root is needed for that alone.
x-sandboxing: &sandboxing
  <<: *confined
  user: "0:0"
  cap_add: [SYS_CHROOT, SETUID, SETGID, KILL]
  tmpfs: ["/tmp:exec,size=1g,mode=1777"]

x-database: &database
  LAYERLAB_DATABASE_URL: postgresql://layerlab@db/layerlab
  LAYERLAB_DATABASE_PASSWORD_FILE: /secrets/database

services:
  server:
    <<: *confined
    extends:
      file: deploy/ports.yml
      service: ports${LAYERLAB_PUBLIC_HOST:+-public}
    command: [layerlab-server, serve, --no-worker]
    environment:
      <<: *database
      LAYERLAB_PRIVATE_NETWORK: "1"  # a public host overrides it
      LAYERLAB_PUBLIC_HOST: ${LAYERLAB_PUBLIC_HOST:-}
      LAYERLAB_PUBLIC_PORT: ${LAYERLAB_PUBLIC_PORT:-50051}
    volumes: ["certificate:/data", "secrets:/secrets:ro"]
    tmpfs: [/tmp]
    networks: [default, private]
    depends_on:
      db: {condition: service_healthy}
    stop_grace_period: 30s
    restart: unless-stopped

  worker:
    <<: *sandboxing
    command: [layerlab-server, worker]
    environment:
      <<: *database
      LAYERLAB_DATA_DIR: /tmp  # it keeps nothing, and may not read the server's
      LAYERLAB_SLOTS: ${LAYERLAB_SLOTS:-}
      LAYERLAB_SANDBOX: ${LAYERLAB_SANDBOX:-}
    volumes: ["secrets:/secrets:ro"]
    networks: [private]
    depends_on:
      db: {condition: service_healthy}
    healthcheck:
      test: [CMD, layerlab-server, worker, --probe]
      interval: 15s
      timeout: 15s
      start_period: 120s
    stop_grace_period: 30s
    restart: unless-stopped

  db:
    image: postgres:17
    command: [postgres, -c, max_connections=400]
    environment:
      POSTGRES_USER: layerlab
      POSTGRES_PASSWORD_FILE: /secrets/database
    volumes: ["database:/var/lib/postgresql/data", "secrets:/secrets:ro"]
    networks: [private]
    cap_drop: [ALL]
    cap_add: [CHOWN, DAC_OVERRIDE, FOWNER, SETGID, SETUID]  # to prepare its folder and leave root
    security_opt: ["no-new-privileges:true"]
    shm_size: 256m
    depends_on:
      secrets: {condition: service_completed_successfully}
    healthcheck:
      test: [CMD, pg_isready, --quiet, --host, 127.0.0.1, --username, layerlab]
      interval: 3s
      start_period: 120s
    restart: unless-stopped

  # Makes the database's password at the first start.
  secrets:
    <<: *confined
    user: "10001:0"
    working_dir: /secrets
    command:
      - sh
      - -ec
      - |
        [ -s database ] && exit
        umask 027
        python -c 'import secrets; print(secrets.token_hex(32))' > new
        mv new database
    volumes: ["secrets:/secrets"]
    network_mode: none
    healthcheck: {disable: true}

  # `layerlab grade` for macOS and Windows. It needs none of the other services.
  grade:
    <<: *sandboxing
    profiles: [grade]
    cap_add: [SYS_CHROOT, SETUID, SETGID, KILL, DAC_OVERRIDE]  # the folder is yours, not root's
    entrypoint: [layerlab, grade]
    command: [--help]
    environment:
      LAYERLAB_LANG: ${LAYERLAB_LANG:-}
      LAYERLAB_SANDBOX: ${LAYERLAB_SANDBOX:-}
    working_dir: /class
    volumes:
      - {type: bind, source: "${LAYERLAB_FOLDER:-.}", target: /class}
    network_mode: none
    healthcheck: {disable: true}

networks:
  private:
    internal: true

volumes:
  certificate:
  database:
  secrets:
