# From the project's root:  docker build -f deploy/Dockerfile -t rumorwatch .
# PyTorch's default wheel brings its CUDA libraries, so that image runs with or without a GPU.
# For a much smaller one with no CUDA, set TORCH_INDEX to PyTorch's index of CPU wheels.
FROM python:3.14-slim-bookworm AS build
ARG TORCH_INDEX=""
ENV PIP_NO_CACHE_DIR=1 PATH=/opt/rumorwatch/bin:$PATH
RUN apt-get update && apt-get install -y --no-install-recommends build-essential \
    && python -m venv /opt/rumorwatch
WORKDIR /source
COPY constraints.txt .
RUN pip install --constraint constraints.txt ${TORCH_INDEX:+--no-deps --index-url "$TORCH_INDEX"} torch
COPY pyproject.toml README.md LICENSE ./
COPY rumorwatch rumorwatch
RUN pip install --constraint constraints.txt . && rumorwatch fetch encoder --to /opt/rumorwatch/encoder

FROM python:3.14-slim-bookworm
RUN useradd --uid 10001 --user-group --home-dir /data --create-home rumorwatch
COPY --from=build /opt/rumorwatch /opt/rumorwatch
ENV PATH=/opt/rumorwatch/bin:$PATH RUMORWATCH_STATE=/data PYTHONUNBUFFERED=1 \
    RUMORWATCH_ENCODER_FOLDER=/opt/rumorwatch/encoder
USER 10001:10001
WORKDIR /data
ENTRYPOINT ["rumorwatch"]
CMD ["--help"]
