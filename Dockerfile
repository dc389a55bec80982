FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN go build -ldflags='-s -w' -o /weir ./cmd/weir

# DuckDB needs the C++ runtime, which this image has.
FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /weir /usr/local/bin/weir
WORKDIR /home/nonroot
EXPOSE 8470
ENTRYPOINT ["weir"]
CMD ["serve", "--addr", "0.0.0.0:8470"]
