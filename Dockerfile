# The same image as "bench kube image" makes, without the servers of sdk arms.
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
RUN mkdir -p /image/tmp && chmod 1777 /image/tmp && \
    CGO_ENABLED=0 GOOS=linux GOARCH=$TARGETARCH go build -trimpath -ldflags='-s -w' -o /image/bench ./cmd/bench

FROM scratch
COPY --from=build /image /
USER 65532:65532
WORKDIR /tmp
ENTRYPOINT ["/bench"]
