# Compose has no "else", so docker-compose.yml picks one of these by name.
services:
  ports:
    ports: ["127.0.0.1:${LAYERLAB_PUBLIC_PORT:-50051}:50051"]
  ports-public:
    ports: ["${LAYERLAB_PUBLIC_PORT:-50051}:50051"]
