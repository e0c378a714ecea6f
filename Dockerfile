FROM python:3.12-slim AS build
RUN python -m venv /opt/layerlab
WORKDIR /source
COPY . .
RUN /opt/layerlab/bin/pip install --no-cache-dir --disable-pip-version-check --constraint constraints.txt .

FROM python:3.12-slim
# The base image has no bytecode for Python's own library, and a sandbox cannot write any.
RUN python -m compileall -q -x site-packages "$(python -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')" \
    && useradd --uid 10001 --no-create-home layerlab \
    && install -d -o layerlab -m 700 /data \
    && install -d -o layerlab -g root -m 750 /secrets
COPY --from=build /opt/layerlab /opt/layerlab
ENV PATH=/opt/layerlab/bin:$PATH LAYERLAB_DATA_DIR=/data LAYERLAB_HOST=0.0.0.0
USER 10001
EXPOSE 50051
HEALTHCHECK --interval=10s --timeout=10s --start-period=60s CMD ["layerlab-server", "health"]
CMD ["layerlab-server", "serve"]
