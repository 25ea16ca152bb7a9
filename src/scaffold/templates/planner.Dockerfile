ARG BASE=debian:bookworm-slim
FROM ${BASE}
# Install the planner at a fixed version. Building has the network; runs do not.
COPY plan /opt/planner/plan
RUN chmod +x /opt/planner/plan
