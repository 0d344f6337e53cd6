FROM python:3.13-slim

RUN pip install --no-cache-dir uv \
    && useradd --create-home --uid 1000 deck \
    && install --directory --owner deck /app /data
USER deck
WORKDIR /app

# The kernels are compiled for the builder's processor. On another kind they compile again at
# first use, which is why the cache stays writable.
ENV PATH=/app/.venv/bin:$PATH \
    CLUSTERDECK_HOME=/data \
    NUMBA_CACHE_DIR=/app/kernels

COPY --chown=deck . source/
RUN UV_PROJECT_ENVIRONMENT=/app/.venv uv sync --project source --locked --no-dev \
    --extra redis --extra dask --no-editable --no-cache \
    && rm -r source
RUN python -m clusterdeck.engine.warm

VOLUME /data
EXPOSE 8050
HEALTHCHECK --interval=30s --timeout=5s --start-period=20s \
    CMD ["python", "-c", "import os, http.client as http; \
server = http.HTTPConnection('127.0.0.1', int(os.getenv('CLUSTERDECK_PORT') or 8050)); \
server.request('GET', '/healthz'); exit(server.getresponse().status != 200)"]
CMD ["clusterdeck", "serve", "--share", "--no-browser"]
