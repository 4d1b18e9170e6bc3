ARG BUILD_IMAGE=docker.io/library/rust:1.95-slim-bookworm
ARG BASE_IMAGE=docker.io/library/debian:bookworm-slim

FROM $BUILD_IMAGE AS build
WORKDIR /kerncast
COPY scripts/install-packages scripts/
RUN scripts/install-packages
COPY . .
RUN cargo build --release --locked && strip -o /kerncast-binary target/release/kerncast && rm -r target
RUN /kerncast-binary licences >/licences.txt

FROM $BASE_IMAGE
RUN apt-get update \
 && apt-get install -y --no-install-recommends curl libffi8 libstdc++6 libzstd1 zlib1g \
 && rm -rf /var/lib/apt/lists/*
COPY --from=build /kerncast-binary /usr/local/bin/kerncast
COPY --from=build /licences.txt /usr/share/doc/kerncast/licences.txt
USER 65534:65534
EXPOSE 8080
HEALTHCHECK CMD ["curl", "--fail", "--silent", "http://127.0.0.1:8080/health"]
ENTRYPOINT ["kerncast"]
CMD ["serve", "--listen", "0.0.0.0:8080"]
