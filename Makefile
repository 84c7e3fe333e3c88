# Each target installs what it lacks, and says so.
#
#   make demo [DATA=dir]       train a small classifier from the ring, on generated images or yours
#   make test                  run the C++ tests, then the Python tests
#   make build                 put the package in the virtual environment, and build the C++ programs
#   make wheel [PYTHON=path]   build a wheel that holds its libraries, in dist/
#   make check-wheel           build it, and try it in new environments
#   make install [PREFIX=dir]  install the C++ library and pinfeed-bench, by default in /usr/local
#   make examples              build and run the C++ examples against an installed copy
#   make lint                  check formatting, Python types and clang-tidy's rules
#   make format                format C++, OpenCL and Python

VENV ?= .venv
PREFIX ?= /usr/local
export PYTHON ?= python3

# The shell gets the folders from its environment, so that no character in a name is special.
unexport DATA PREFIX
export DEMO_DATA := $(value DATA)
export INSTALL_PREFIX := $(value PREFIX)

# Containers often set this, and then every test program compiles all of PyTorch afresh.
unexport PYTHONDONTWRITEBYTECODE

bin := $(VENV)/bin
release := build/release
installed := $(release)/installed-in-$(subst /,-,$(VENV))
library := core device circular_buffer decoders plan render storage sources cache loader \
	include benchmark python
# Folders are listed too: their times change when a file is removed.
package_inputs := CMakeLists.txt pyproject.toml scripts/unity.cmake \
	$(shell find cmake $(library) -name __pycache__ -prune -o -print)
cxx_files = $(shell find $(library) tests examples -name '*.h' -o -name '*.cpp' -o -name '*.cl')

# One build folder serves the package, the wheel, the C++ tests and pinfeed-bench, so the library is
# compiled once. Without build isolation pybind11's headers keep their path, and rebuilds are
# incremental. All but the decoders and renderers are unity builds.
pip_options = --quiet --no-build-isolation --no-deps \
	--config-settings=build-dir=$(release) \
	--config-settings=build.targets='_native;bench_core' \
	--config-settings=cmake.define.CMAKE_PROJECT_pinfeed_INCLUDE="$(CURDIR)/scripts/unity.cmake" \
	--config-settings=cmake.define.PINFEED_UNITY_TARGETS='_native|benchmark|tests|core|device|buffer|storage' \
	--config-settings=cmake.define.PINFEED_UNITY_BATCH=16 \
	--config-settings=cmake.define.PINFEED_TESTS=ON \
	--config-settings=cmake.define.PINFEED_BENCHMARK=ON

# A wheel for another Python than the virtual environment's is built in an environment of its own.
abi = $(shell $(1) -c 'import sysconfig; print(sysconfig.get_config_var("SOABI"))' 2>/dev/null)
wheel_venv := $(VENV)
ifneq ($(origin PYTHON),file)
ifneq ($(call abi,$(PYTHON)),$(call abi,$(bin)/python))
wheel_venv := build/venv-$(call abi,$(PYTHON))
endif
endif

.PHONY: demo test build wheel check-wheel install examples installable needs-examples
.PHONY: lint format check-format check-layers check-python check-cxx
.NOTPARALLEL:

demo: $(installed)
	@$(bin)/python examples/demo/main.py --output build/demo $${DEMO_DATA:+"--data=$$DEMO_DATA"}

test: build needs-test
	ctest --test-dir $(release) --output-on-failure --no-tests=error --timeout 300
	$(bin)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile

build: $(installed)
	cmake --build $(release)

wheel:
	@scripts/install-system.sh wheel
	@scripts/install-python.sh $(wheel_venv) wheel
	@echo "Building the wheel. The first build takes a few minutes."
	@rm -rf build/wheel
	@$(wheel_venv)/bin/python -m pip wheel $(pip_options) --wheel-dir build/wheel/plain .
	@$(wheel_venv)/bin/python scripts/bundle_wheel.py build/wheel/plain/*.whl build/wheel
	@mkdir -p dist && cp -v build/wheel/*.whl dist/

check-wheel: wheel
	@scripts/install-system.sh test
	@scripts/install-python.sh $(wheel_venv) test
	PINFEED_WHEEL=$$(echo build/wheel/*.whl) $(wheel_venv)/bin/python -m pytest tests/wheel

install: installable
	cmake --install $(release) --component cpp --prefix "$$INSTALL_PREFIX"

examples: installable needs-examples
	scripts/examples.sh $(bin)/python $(release)

installable: $(installed)
	cmake --build $(release) --target pinfeed-bench

lint: check-format check-layers check-python check-cxx

format: needs-lint
	@clang-format -i $(cxx_files)
	$(bin)/python -m ruff check --select I --fix .
	$(bin)/python -m ruff format .

check-format: needs-lint
	@clang-format --dry-run --Werror $(cxx_files)
	$(bin)/python -m ruff format --check .

# mypy reads the frameworks' own annotations, so it needs the tests' packages.
check-python: needs-lint needs-test
	$(bin)/python -m ruff check .
	$(bin)/python -m mypy

check-layers:
	$(PYTHON) scripts/check_layers.py

check-cxx: needs-lint
	scripts/clang-tidy.sh $(bin)/python build/tidy

$(installed): $(package_inputs) $(bin)/pinfeed | needs-build
	@echo "Building pinfeed into $(VENV). The first build takes a few minutes."
	@$(bin)/python -m pip install $(pip_options) .
	@touch $@

# The command is missing if the package was removed, and newer if another copy was installed.
$(bin)/pinfeed:

# needs-build, needs-test, needs-lint
needs-%:
	@scripts/install-system.sh $*
	@scripts/install-python.sh $(VENV) $*
	@if [ $* = test ]; then scripts/install-servers.sh; fi

needs-examples:
	@scripts/install-system.sh examples
