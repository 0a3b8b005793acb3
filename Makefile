VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
DIST ?= dist
# Static binaries that hold no path of this machine.
DIST_ENV ?= CGO_ENABLED=0 GOFLAGS=-trimpath
STAMP = -X github.com/ownerrbac/ownerrbac/internal/app/cli.version=$(VERSION)

.PHONY: build install example test race tools lint dist bench clean

build: ## Build bin/ownerrbac.
	go build -ldflags '$(STAMP)' -o bin/ ./cmd/ownerrbac

install: ## Install ownerrbac in GOBIN.
	go install -ldflags '$(STAMP)' ./cmd/ownerrbac

example: build ## Show what ownerrbac would add to the example operator.
	bin/ownerrbac -C examples/backup-operator --diff

# The tests run programs that the test cache does not see, hence -count=1.
test: tools ## Install what the tests need, then run them.
	go test -count=1 -timeout 60m ./...

race: ## Run the tests of the loader, the scans and their callers under the race detector, which needs a C compiler.
	go test -count=1 -race -short -timeout 60m ./internal/source/golang/... ./internal/app/pipeline ./test/preflight

tools: ## Install the pinned programs that the tests drive, in the user's cache folder.
	go run ./hack/tools >/dev/null

lint: ## Run golangci-lint on all code, tests too.
	lint=$$(go run ./hack/tools golangci-lint) && "$$lint" run ./...

dist: ## Build release archives for PLATFORMS in DIST.
	$(DIST_ENV) go run ./hack/dist -out "$(DIST)" -version "$(VERSION)" -ldflags '-s -w $(STAMP)' $(PLATFORMS)

bench: ## Time ownerrbac against controller-gen; CHECKOUT=dir adds a real operator.
	CHECKOUT="$(CHECKOUT)" go run ./hack/bench

clean: ## Remove what was built.
	rm -rf bin dist
