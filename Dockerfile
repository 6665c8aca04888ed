# Not the slim image: wordllama has no wheel for ARM Linux, and needs a compiler there.
FROM python:3.13.15-trixie AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY monitor monitor
COPY connectors connectors
COPY alerts alerts
ARG EXTRAS=postgres
RUN --mount=type=cache,target=/root/.cache/pip \
    python -m venv /opt/upswell && /opt/upswell/bin/pip install -c constraints.txt ".[${EXTRAS}]"

FROM python:3.13.15-slim-trixie
RUN useradd --uid 10001 --create-home --home-dir /var/lib/upswell upswell
COPY --from=build /opt/upswell /opt/upswell
ENV PATH=/opt/upswell/bin:$PATH \
    NUMBA_CACHE_DIR=/var/lib/upswell/.cache/numba \
    UPSWELL_HTTP__HOST=0.0.0.0
USER 10001
WORKDIR /var/lib/upswell
EXPOSE 9464
# Past any HTTP_PROXY that is set for the webhook.
HEALTHCHECK --interval=10s --timeout=10s --start-period=120s CMD no_proxy=127.0.0.1 python -c \
    "from urllib.request import urlopen; urlopen('http://127.0.0.1:9464/healthz')"
ENTRYPOINT ["upswell"]
CMD ["run"]
