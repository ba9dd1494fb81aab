# The App's server. From the top of a checkout: docker build --file deploy/Dockerfile --tag waveport .
ARG PYTHON_IMAGE=python:3.11-slim-bookworm

FROM ${PYTHON_IMAGE} AS build
WORKDIR /src
COPY pyproject.toml README.md ./
COPY deploy/constraints.txt deploy/app-manifest.json deploy/
COPY deploy/workflows deploy/workflows
COPY bot/waveport bot/waveport
RUN python -m venv /opt/waveport \
 && /opt/waveport/bin/pip install --no-cache-dir --constraint deploy/constraints.txt .

FROM ${PYTHON_IMAGE}
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /data waveport \
 && install --directory --owner waveport --group waveport --mode 700 /data
COPY --from=build /opt/waveport /opt/waveport
ENV PATH=/opt/waveport/bin:$PATH
USER 10001:10001
# The set-up page keeps the App's key here, and SQLite its queue.
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=30s \
  CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/healthz'); assert c.getresponse().status == 200"]
ENTRYPOINT ["waveport"]
CMD ["serve", "--host", "0.0.0.0"]
