.PHONY: build test lint bench bench-cfg bench-reach bench-fidelity bench-crashes bench-coreutils bench-chop bench-seeds bench-scale bench-peers

build:
	CGO_ENABLED=0 go build -o bin/binexec ./cmd/binexec

# The second run repeats the tests of concurrent code under the race detector.
test:
	@mkdir -p bin
	@{ go test -v ./... && go test -v -race -run 'Cores|Workers' ./internal/explore; } > bin/test.log 2>&1; \
	status=$$?; awk -f .ci/tests.awk bin/test.log; exit $$status

lint: bin/linters/installed
	golangci-lint run ./...
	go vet ./...
	cd bench/peers/drivers && PATH="$(CURDIR)/bin/linters/bin:$$PATH" && ruff check && ruff format --check && mypy .

# ruff and mypy, in a virtual environment.
bin/linters/installed: .ci/linters.txt
	python3 -m venv --clear bin/linters
	bin/linters/bin/python -m pip install --quiet --disable-pip-version-check -r $<
	touch $@

bench:
	go run ./bench/engine

bench-cfg:
	go run ./bench/cfg

# At most ten minutes; with FULL=1, about seventy. ARGS passes flags: ARGS=-help lists them.
bench-reach:
	go run ./bench/reach $(if $(filter-out 0,$(FULL)),-full) $(ARGS)

# At most ten minutes; with FULL=1, about twenty-five. ARGS passes flags here too.
bench-fidelity:
	go run ./bench/fidelity $(if $(filter-out 0,$(FULL)),-full) $(ARGS)

# At most ten minutes; with FULL=1, at most fifty.
bench-crashes:
	go run ./bench/crashes $(if $(filter-out 0,$(FULL)),-full) $(ARGS)

# At most ten minutes; with FULL=1, about thirty. ARGS=-prune measures pruning instead.
bench-coreutils:
	go run ./bench/coreutils $(if $(filter-out 0,$(FULL)),-full) $(ARGS)

# At most ten minutes; with FULL=1 and ARGS='-parallel 2', about eight.
bench-chop:
	go run ./bench/chop $(if $(filter-out 0,$(FULL)),-full) $(ARGS)

# At most ten minutes once the subjects are built; with FULL=1 and ARGS='-parallel 2', about forty.
bench-seeds:
	go run ./bench/seeds $(if $(filter-out 0,$(FULL)),-full) $(ARGS)

# At most ten minutes; with FULL=1 and ARGS='-parallel 2', about eight.
bench-peers:
	go run ./bench/peers $(if $(filter-out 0,$(FULL)),-full) $(ARGS)

# About eight minutes. ARGS='-part jobs' runs one part.
bench-scale:
	go run ./bench/scale $(ARGS)
