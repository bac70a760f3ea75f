# The driver against Unitree's own SDK. Both sides are in domain 0, a robot's, so they get a network of their own.
UNITREE := .venvs/unitree
UNSHARE := unshare --net $(if $(filter 0,$(shell id -u)),,--map-root-user)

interop: ros $(UNITREE)/ready
	$(IN_ROS) $(UNSHARE) sh -c 'ip link set lo up multicast on && exec "$$@"' - \
		python benchmarks/vendor_sdk.py --peer $(UNITREE)/bin/python

# The binding compiles against one folder with include, lib and bin, and loads the library from there ever after.
# Without a cache, pip cannot reuse a wheel that names another folder.
$(UNITREE)/ready: benchmarks/peers/unitree-requirements.txt
	@for package in cyclonedds-dev cyclonedds-tools; do \
		dpkg-query --show --showformat '$${db:Status-Status} $${Version}' $$package 2>/dev/null | grep -q '^installed 0\.10\.' || \
		{ echo "Unitree's SDK needs Cyclone DDS 0.10: sudo apt install cyclonedds-dev cyclonedds-tools" >&2; exit 1; }; \
	done
	$(PYTHON) -m venv --clear $(@D)
	mkdir $(@D)/cyclone
	ln -s /usr/include /usr/bin $(@D)/cyclone
	ln -s "$$(dirname "$$(dpkg-query --listfiles cyclonedds-dev | grep '/libddsc\.so$$')")" $(@D)/cyclone/lib
	CYCLONEDDS_HOME="$$PWD/$(@D)/cyclone" $(@D)/bin/python -m pip install --quiet --disable-pip-version-check \
		--no-cache-dir --use-pep517 --no-deps --requirement $<
	touch $@
