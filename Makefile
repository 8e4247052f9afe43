VERSION ?= $(shell git describe --tags --always --dirty)
PLATFORMS = linux-amd64 linux-arm64 darwin-amd64 darwin-arm64
MODULES = . examples bench
VENVS ?= $(HOME)/.cache/mishap-frameworks
ENVIRONMENTS = $(VENVS)/requirements/installed $(VENVS)/requirements-crewai/installed
export CGO_ENABLED ?= 0
# The linter's cache holds the paths of the checkout that filled it, so each has its own.
export GOLANGCI_LINT_CACHE = $(CURDIR)/.cache/lint

.PHONY: build test lint docs reported frameworks bench dist

build:
	go build -trimpath -ldflags '-s -w' -o mishap ./cmd/mishap

# Tests that need Node, Python, PostgreSQL or a browser skip without them. .ci/run provides them all.
# Many wait on a real broker or database, so more of them overlap than a small machine has cores.
test:
	go test -timeout 30m -parallel 5 ./...
	cd examples && go test ./openai-go/...

lint:
	for module in $(MODULES); do (cd $$module && go vet ./... && golangci-lint run --allow-parallel-runners ./...) || exit 1; done
	.ci/js/check
	.ci/python/check
	actionlint .github/workflows/*.yml docs/ci/github-*.yml

docs:
	go test ./cmd/mishap -run TestGeneratedDocs -update

# Every reported bug and its twin through the whole gate. One is quicker: make reported ONLY=stale-lock
reported:
	go test ./cmd/mishap -run 'TestReportedBugs$$/$(ONLY)' -whole-gates -update -timeout 0

# One language is quicker: make frameworks ONLY=Python
frameworks: build $(ENVIRONMENTS)
	npm ci --prefix examples
	PATH="$(CURDIR):$$PATH" node examples/table.mjs --venvs $(VENVS) $(ONLY)

$(VENVS)/%/installed: examples/python/%.txt
	python3 -m venv --clear $(@D)
	$(@D)/bin/pip install -q -r $<
	touch $@

bench: build $(if $(filter python goals,$(or $(ONLY),goals)),$(ENVIRONMENTS))
	cd bench && VENVS=$(VENVS) go run . ../mishap $(ONLY)

# An archive, a wheel and an npm package for each platform. One is quicker: make dist PLATFORMS=darwin-arm64
dist:
	rm -rf dist
	for platform in $(PLATFORMS); do \
		GOOS=$${platform%-*} GOARCH=$${platform#*-} CGO_ENABLED=0 \
			go build -trimpath -ldflags '-s -w -X main.version=$(VERSION)' -o dist/mishap ./cmd/mishap && \
		go run ./packaging -version '$(VERSION)' -platform $$platform -out dist dist/mishap && rm dist/mishap || exit 1; \
	done
	cd dist && shasum -a 256 *.tar.gz *.whl *.tgz > checksums.txt
