# Every target installs what it is missing into SANDWEFT_TOOLS, without root.
SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.NOTPARALLEL:
.DELETE_ON_ERROR:
.PHONY: dist demo test test-all lint fuzz bench soak toolchain always

export SANDWEFT_TOOLS ?= $(HOME)/.cache/sandweft-tools
export SANDWEFT_JDKS ?= 17
export PATH := $(SANDWEFT_TOOLS)/rust/bin:$(PATH):$(SANDWEFT_TOOLS)/cc/bin

# The build needs JDK 17 or later: the user's if it is one, else ours.
ifeq ($(shell "$${JAVA_HOME:+$$JAVA_HOME/bin/}javac" --release 17 -version > /dev/null 2>&1 || echo missing),missing)
BUILD_JDK := jdk17
export JAVA_HOME := $(SANDWEFT_TOOLS)/jdk17/lib/jvm
export PATH := $(JAVA_HOME)/bin:$(PATH)
endif

MUSL := $(if $(findstring musl,$(shell ldd /bin/sh)),-musl)
PLATFORM := $(shell uname -m)$(MUSL)
ifdef MUSL
# Rust links musl statically by default, and then makes no shared library.
export RUSTFLAGS += -Ctarget-feature=-crt-static
endif

# With glibc, everything is linked against an old one, so that a build runs on any fleet.
OLD_GLIBC := $(filter glibc-2.17 glibc-2.17-aarch64,glibc-2.17$(patsubst -x86_64,,-$(PLATFORM)))
CARGO := $(if $(OLD_GLIBC),PATH="$(CURDIR)/tests/tools/old-glibc:$$PATH" )cargo

PACKAGE := sandweft-$(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)-linux-$(PLATFORM)
PRODUCT := dist/bin/sandweft dist/lib/libsandweft.so dist/lib/sandweft.jar
ALL_JDKS := 8 11 17 21 25
GUEST_WORKSPACES := $(wildcard plugins/Cargo.toml sdk/rust/Cargo.toml tests/plugins/Cargo.toml)
INSTALL := tests/tools/install
LOCKED := --release --locked
# Always the whole workspace: another choice of packages has other features, and is built all over again.
# The default feature is for `cargo install`: it puts a copy of the library inside the program.
ALL := $(LOCKED) --workspace --no-default-features
TEST := $(CARGO) test $(ALL) --no-fail-fast
BUILT := $(or $(CARGO_TARGET_DIR),target)/release

dist: dist/$(PACKAGE).tar.gz

dist/$(PACKAGE).tar.gz: $(PRODUCT)
	$(if $(OLD_GLIBC),tests/tools/check-glibc dist/bin/sandweft dist/lib/libsandweft.so)
	tests/tools/package $(PACKAGE)

toolchain:
	@$(INSTALL) cc rust $(BUILD_JDK) $(OLD_GLIBC)

# Cargo decides what is stale; make only looks at the times of what it leaves.
$(BUILT)/sandweft $(BUILT)/libsandweft.so: always ;
always: toolchain
	$(CARGO) build $(ALL)

# `install` replaces the file rather than writing into it, which a running process would not survive.
dist/bin/sandweft: $(BUILT)/sandweft
	install -Ds $< $@

dist/lib/libsandweft.so: $(BUILT)/libsandweft.so
	install -Ds $< $@

dist/lib/sandweft.jar: dist/lib/libsandweft.so $(shell find host-agent/java -type f 2> /dev/null)
	host-agent/java/build-jar $@ $(PLATFORM)=$<

demo: $(PRODUCT)
	rm -rf target/demo
	dist/bin/sandweft run -o target/demo --set metricInterval=250 --set cpuInterval=5 --set allocInterval=512kb \
		--set 'durationProfiling=demo.Shop.*' --set argumentProfiling=demo.Shop.findPrice.1 \
		-- "$${JAVA_HOME:+$$JAVA_HOME/bin/}java" -cp "$$(tests/tools/compile-java demo)" demo.Shop

test: dist
	@$(INSTALL) $(SANDWEFT_JDKS:%=jdk%)
	$(TEST)
	for manifest in $(GUEST_WORKSPACES); do cargo test $(LOCKED) --workspace --manifest-path $$manifest; done
	cargo test $(LOCKED) --manifest-path sdk/rust/Cargo.toml -p sandweft-sdk-macros

OTHER_JDKS := $(filter-out $(SANDWEFT_JDKS),$(ALL_JDKS))
test-all: test
	@$(INSTALL) $(ALL_JDKS:%=jdk%)
ifneq ($(OTHER_JDKS),)
	SANDWEFT_JDKS="$(OTHER_JDKS)" $(TEST) --test weaving --test quick
endif
	SANDWEFT_JDKS="$(ALL_JDKS)" $(TEST) --test full -- --skip hot_methods
# Alone: beside other work, a method is rightly too unsteady to turn hot.
	SANDWEFT_JDKS="$(ALL_JDKS)" $(TEST) --test full -- --test-threads 1 hot_methods
	$(BUILT)/soak --jdks 17 --minutes 0.6 --check-jni

lint: toolchain
	for manifest in Cargo.toml $(GUEST_WORKSPACES); do cargo fmt --all --check --manifest-path $$manifest; done
	cargo fmt --check --manifest-path tests/fuzz/Cargo.toml
	tests/tools/lint/run
	for manifest in Cargo.toml $(GUEST_WORKSPACES); do \
		cargo clippy $(ALL) --all-targets --manifest-path $$manifest -- -D warnings; done
	cargo clippy $(ALL) --test full -- -D warnings
	for manifest in $(GUEST_WORKSPACES); do \
		cargo clippy $(LOCKED) --workspace --target wasm32-unknown-unknown --manifest-path $$manifest -- -D warnings; done
	cargo clippy $(LOCKED) --no-default-features --manifest-path tests/fuzz/Cargo.toml --target-dir target/fuzz -- -D warnings

# ONLY="NAME..." picks targets, and FUZZ_SECONDS is how long each runs.
fuzz: toolchain
	tests/fuzz/run $(ONLY)

# ONLY=NAME runs the scenarios whose names contain NAME. JVM_PROFILER_JAR=PATH adds jvm-profiler.
bench: dist
	$(BUILT)/bench $(ONLY)

# SOAK holds its options, such as `--jdks 8,25 --minutes 2 --collector zgc`. With none it takes about 35 minutes.
soak: dist
	$(BUILT)/soak $(SOAK)
