ARG BASE=python:3.11-slim-bookworm
FROM ${BASE}
ARG VERSION
RUN python3 -m pip install --no-cache-dir --no-deps --target /opt/planner "up-fast-downward==${VERSION}" \
 && chmod +x /opt/planner/up_fast_downward/downward/fast-downward.py \
 && ln -s /opt/planner/up_fast_downward/downward/fast-downward.py /usr/local/bin/fast-downward
