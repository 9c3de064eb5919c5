# From the repository's root: docker build -f deploy/Dockerfile -t lipdrift .
ARG BASE=python:3.11-slim-bookworm

FROM ${BASE} AS build
ENV PATH=/opt/lipdrift/bin:$PATH PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
RUN python3 -m venv /opt/lipdrift

# Behind a proxy with its own authority, add: --secret id=ca,src=BUNDLE.pem
COPY deploy/container/requirements.txt /tmp/
RUN --mount=type=secret,id=ca \
    if [ -s /run/secrets/ca ]; then export PIP_CERT=/run/secrets/ca; fi \
    && pip install --only-binary=:all: --no-deps -r /tmp/requirements.txt

COPY . /src
RUN --mount=type=secret,id=ca \
    if [ -s /run/secrets/ca ]; then export PIP_CERT=/run/secrets/ca; fi \
    && pip install --no-deps /src \
    && pip check \
    && install -m 755 /src/deploy/container/entrypoint /src/deploy/container/healthcheck \
        /opt/lipdrift/bin/ \
    && . /src/deploy/container/processor.sh \
    && install -m 644 /src/deploy/container/processor.sh /opt/lipdrift/ \
    && NUMBA_CACHE_DIR=/opt/lipdrift/kernels LIPDRIFT_CACHE=/opt/lipdrift/cache \
        python /src/deploy/container/prepare.py \
    && chmod -R a+rX /opt/lipdrift/kernels /opt/lipdrift/cache

FROM ${BASE}
COPY --from=build /opt/lipdrift /opt/lipdrift
ENV PATH=/opt/lipdrift/bin:$PATH \
    HOME=/tmp \
    NUMBA_CACHE_DIR=/tmp/kernels \
    OPENBLAS_NUM_THREADS=1 \
    LIPDRIFT_CACHE=/opt/lipdrift/cache \
    LIPDRIFT_HOST=0.0.0.0 \
    LIPDRIFT_HEALTH_PORT=50052
# For --teach. A volume that is first mounted here takes this owner.
RUN install -d -o 10001 -g 10001 -m 700 /people
USER 10001:10001
# The one other place that is written to, so the rest can be read-only.
VOLUME /tmp
EXPOSE 50051 50052 9464
HEALTHCHECK --interval=15s --timeout=5s --start-period=60s CMD ["healthcheck"]
ENTRYPOINT ["entrypoint"]
CMD ["serve"]
