ARG BASE=python:3.11-slim-bookworm
ARG JAVA_BASE=eclipse-temurin:17-jre
FROM ${BASE} AS package
ARG VERSION
RUN python3 -m pip install --no-cache-dir --no-deps --target /opt/planner "up-enhsp==${VERSION}"

FROM ${JAVA_BASE}
COPY --from=package /opt/planner/up_enhsp/ENHSP /opt/enhsp
