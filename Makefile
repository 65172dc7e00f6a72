# The product has no cgo. With the same setting everywhere, each package is compiled once.
export CGO_ENABLED = 0

PREFIX = /usr/local
DIST = dist
FUZZTIME = 1m
FUZZED = $(sort $(dir $(shell grep -rl --include='*_test.go' '^func Fuzz' .)))

COMMIT = $(shell [ -e .git ] && git describe --always --abbrev=12 --exclude='*' --dirty=+dirty 2>/dev/null)
SOURCES := go.mod go.sum $(shell find cmd lift binexec cfgrecover posixmodel search -name testdata -prune -o -type f -print)
ROOT = $(DESTDIR)$(PREFIX)

# The test of dist replaces these two, so as to compile nothing that the other tests do not.
DIST_BUILD = go build -trimpath -buildvcs=false
DIST_LDFLAGS = -s -w

.PHONY: build install uninstall dist test fuzz lint
.PHONY: bench bench-cfg bench-reach bench-fidelity bench-crashes bench-coreutils bench-chop bench-seeds bench-scale bench-peers bench-ablation bench-bugs bench-formats bench-suites
.PHONY: bench-programs bench-corpus bench-exhaust bench-call bench-diff bench-servers
.DELETE_ON_ERROR:

# After make, sudo make install needs no Go.
build bin/binexec: $(SOURCES) bin/third-party-notices.txt
	go build -ldflags '-X main.linkedCommit=$(COMMIT)' -o bin/binexec ./cmd/binexec

bin/third-party-notices.txt: go.mod packaging/notices.sh
	@mkdir -p bin
	packaging/notices.sh > $@

install: bin/binexec
	packaging/install.sh bin "$(ROOT)"

uninstall:
	cd "$(ROOT)" && rm -rf bin/binexec share/doc/binexec share/man/man1/binexec.1 share/man/man1/binexec-*.1 \
		share/bash-completion/completions/binexec share/zsh/site-functions/_binexec share/fish/vendor_completions.d/binexec.fish

dist:
	@set -e; build=$$(mktemp -d); trap 'rm -r "$$build"' EXIT; \
	$(DIST_BUILD) -ldflags '$(DIST_LDFLAGS) -X main.linkedCommit=$(COMMIT)' -o "$$build/binexec" ./cmd/binexec; \
	packaging/notices.sh > "$$build/third-party-notices.txt"; \
	packaging/dist.sh "$$build" "$(DIST)"

# The second run repeats the tests of concurrent code under the race detector. Vetting is left to lint.
test:
	@mkdir -p bin
	@{ go test -vet=off -v ./... && CGO_ENABLED=1 go test -vet=off -v -race -run Workers ./search/engine ./search/techniques; } > bin/test.log 2>&1; \
	status=$$?; awk -f .ci/tests.awk bin/test.log; exit $$status

# Go fuzzes one function at a time. A failing input is left in the package's testdata/fuzz.
# Unless shrinking is bounded, it takes most of the time.
fuzz:
	@set -e; listed=$$(go test -list '^Fuzz' $(FUZZED)) || { echo "$$listed"; exit 1; }; failed=; \
	for each in $$(echo "$$listed" | awk '/^Fuzz/ { names[n++] = $$1 } /^ok/ { for (i = 0; i < n; i++) print $$2 ":" names[i]; n = 0 }'); do \
		echo "== $$each"; \
		go test -run '^$$' -fuzz "^$${each#*:}\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 50x "$${each%:*}" || failed="$$failed $$each"; \
	done; \
	[ -z "$$failed" ] || { echo "failed:$$failed"; exit 1; }

# golangci-lint includes go vet.
lint: bin/linters/installed
	golangci-lint run ./...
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

# About ten minutes; with FULL=1, several hours.
bench-crashes:
	go run ./bench/crashes $(if $(filter-out 0,$(FULL)),-full) $(ARGS)

# At most ten minutes; with FULL=1, about thirty. ARGS=-prune measures pruning instead.
bench-coreutils:
	go run ./bench/coreutils $(if $(filter-out 0,$(FULL)),-full) $(ARGS)

# About ten minutes; with FULL=1, about forty, and ten once the release has been timed.
bench-exhaust:
	go run ./bench/exhaust $(if $(filter-out 0,$(FULL)),-full) $(ARGS)

# At most ten minutes; with FULL=1 and ARGS='-parallel 2', about twelve.
bench-chop:
	go run ./bench/chop $(if $(filter-out 0,$(FULL)),-full) $(ARGS)

# At most ten minutes once the subjects are built; with FULL=1 and ARGS='-parallel 2', about forty.
bench-seeds:
	go run ./bench/seeds $(if $(filter-out 0,$(FULL)),-full) $(ARGS)

# At most ten minutes; with FULL=1 and ARGS='-parallel 2', about eight.
bench-peers:
	go run ./bench/peers $(if $(filter-out 0,$(FULL)),-full) $(ARGS)

# At most ten minutes once the subjects are built; with FULL=1, about thirty.
bench-bugs:
	go run ./bench/bugs $(if $(filter-out 0,$(FULL)),-full) $(ARGS)

# At most twelve minutes.
bench-formats:
	go run ./bench/formats $(ARGS)

# About eight minutes. ARGS='-part jobs' runs one part.
bench-scale:
	go run ./bench/scale $(ARGS)

# At most ten minutes; with FULL=1 and ARGS='-parallel 2', about twenty.
bench-ablation:
	go run ./bench/ablation $(if $(filter-out 0,$(FULL)),-full) $(ARGS)

# About five minutes once the programs are built.
bench-suites:
	go run ./bench/suites $(ARGS)

# About twenty minutes with ARGS='-parallel 2', once the programs are built.
bench-programs:
	go run ./bench/programs $(ARGS)

# About thirteen minutes with ARGS='-parallel 2', once the parsers are built.
bench-corpus:
	go run ./bench/corpus $(ARGS)

# About seven minutes.
bench-call:
	go run ./bench/call $(ARGS)

# About five minutes with ARGS='-parallel 2'.
bench-diff:
	go run ./bench/diff $(ARGS)

# About three minutes.
bench-servers:
	go run ./bench/servers $(ARGS)
