# Every target sets up what it needs. ARGS="..." passes options on.
PYTHON ?= python3
SHELL := bash
PLAIN := .venvs/plain
INSTALL := -m pip install --quiet --disable-pip-version-check -c requirements/lock.txt
VENDORS := unitree_go unitree_api spot_msgs champ_msgs

# With a ROS installation sourced, build on it. Without one, on the wheels from PyPI, in an environment of their own
# because they re-execute every Python in it.
ifneq ($(shell command -v ros2),)
ROS := .venvs/$(ROS_DISTRO)
ROS_VENV := --system-site-packages
ROS_NEEDS := hypothesis pytest pytest-timeout pytest-xdist
STAND_INS := $(foreach name,$(VENDORS),$(shell ros2 pkg prefix $(name) >/dev/null 2>&1 || echo $(name)))
REHEARSE = ros2 launch water_delivery real.launch.py emulate:=true $(ARGS)
SIM = ros2 launch water_delivery sim.launch.py $(ARGS)
else
ROS := .venvs/wheels
ROS_NEEDS := -r requirements/ros.in
ROS_PREFIX := export AMENT_PREFIX_PATH="$$PWD/$(ROS)" CMAKE_PREFIX_PATH="$$PWD/$(ROS)" &&
STAND_INS := tf2_msgs $(VENDORS)
COLCON := --cmake-args "-DCMAKE_PROJECT_INCLUDE=$$PWD/cmake/wheels.cmake" -Wno-dev
SIM = dogbench graph sim $(ARGS)
REHEARSE = dogbench graph real --emulate $(ARGS)
endif
# colcon's scripts do not quote the path of its Python, which may hold a space.
ACTIVATE := source $(ROS)/bin/activate && export COLCON_PYTHON_EXECUTABLE=$(ROS)/bin/python && $(ROS_PREFIX)
IN_ROS := $(ACTIVATE) source $(ROS)/install/local_setup.bash &&
WITH_TESTS := $(IN_ROS) PYTHONPATH=test:$$PYTHONPATH

.PHONY: demo sim rehearse ros test check bench interop evidence lock

demo: $(PLAIN)/ready
	@$(PLAIN)/bin/dogbench run --episodes 10 $(ARGS)

sim: ros
	@$(IN_ROS) $(SIM)

rehearse: ros
	@$(IN_ROS) $(REHEARSE)

ros: $(ROS)/built

test: $(PLAIN)/tools ros
	$(PLAIN)/bin/pytest -n 2 --ignore test/ros $(ARGS)
	$(IN_ROS) python -m pytest -n 2 --dist loadfile test/ros $(ARGS)

check: $(PLAIN)/tools
	$(PLAIN)/bin/ruff check .
	$(PLAIN)/bin/ruff format --check .
	$(PLAIN)/bin/mypy
	$(PLAIN)/bin/lint-imports

bench: $(PLAIN)/tools ros .venvs/mpc/ready .venvs/baglab/ready
	$(PLAIN)/bin/python benchmarks/episodes.py --peer .venvs/mpc/bin/python
	$(PLAIN)/bin/python benchmarks/scenes.py
	$(IN_ROS) python benchmarks/ros_graph.py
	$(WITH_TESTS) python benchmarks/driver.py stops
	$(PLAIN)/bin/python benchmarks/rescoring.py --baglab .venvs/baglab/bin/python

evidence: $(PLAIN)/tools ros
	$(PLAIN)/bin/python benchmarks/evidence.py $(ARGS)
	$(PLAIN)/bin/python benchmarks/suite.py
	PYTHONPATH=test $(PLAIN)/bin/python benchmarks/noise.py
	DOGBENCH_DAMAGE_SEEDS=900 $(PLAIN)/bin/pytest -q -n 2 --timeout 0 test/bags/test_damage.py
	$(WITH_TESTS) python benchmarks/rehearsal.py
	$(WITH_TESTS) python benchmarks/driver.py soak

lock:
	$(PYTHON) -m venv .venvs/uv && .venvs/uv/bin/pip install --quiet uv
	.venvs/uv/bin/uv pip compile --quiet --universal --python-version 3.10 --no-header --no-annotate \
		pyproject.toml requirements/dev.in requirements/ros.in -o requirements/lock.txt

$(PLAIN)/ready: pyproject.toml requirements/lock.txt
	$(PYTHON) -m venv $(PLAIN)
	$(PLAIN)/bin/python $(INSTALL) -e . >&2
	@touch $@

$(PLAIN)/tools: $(PLAIN)/ready requirements/dev.in
	$(PLAIN)/bin/python $(INSTALL) -r requirements/dev.in
	@touch $@

$(ROS)/ready: pyproject.toml requirements/lock.txt requirements/ros.in
	$(PYTHON) -m venv $(ROS_VENV) $(ROS)
	$(ROS)/bin/python $(INSTALL) -e . $(ROS_NEEDS)
	@touch $@

$(ROS)/built: $(ROS)/ready CMakeLists.txt package.xml $(wildcard cmake/* msg/* srv/* launch src/dogbench/ src/dogbench/*/ config/*/)
	$(ACTIVATE) colcon --log-level error --log-base $(ROS)/log build --symlink-install --build-base $(ROS)/build \
		--install-base $(ROS)/install --paths . $(STAND_INS:%=test/fixtures/%) $(COLCON)
	@touch $@

.venvs/baglab/ready: benchmarks/peers/baglab-requirements.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --disable-pip-version-check -r $<
	@touch $@

include benchmarks/peers/mpc.mk
include benchmarks/peers/unitree.mk
