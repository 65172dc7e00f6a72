.PHONY: build test lint bench bench-cfg

build:
	CGO_ENABLED=0 go build -o bin/binexec ./cmd/binexec

# The second run repeats the tests of concurrent code under the race detector.
test:
	@mkdir -p bin
	@{ go test -v ./... && go test -v -race -run 'Cores|Workers' ./internal/explore; } > bin/test.log 2>&1; \
	status=$$?; awk -f .ci/tests.awk bin/test.log; exit $$status

lint:
	golangci-lint run ./...
	go vet ./...

bench:
	go run ./bench/engine

bench-cfg:
	go run ./bench/cfg
