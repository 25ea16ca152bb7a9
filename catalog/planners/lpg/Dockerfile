ARG BASE=python:3.11-slim-bookworm
FROM ${BASE}
ARG VERSION
RUN python3 -m pip install --no-cache-dir --no-deps --target /opt/planner "up-lpg==${VERSION}" \
 && install -m 755 /opt/planner/up_lpg/lpg /usr/local/bin/lpg
