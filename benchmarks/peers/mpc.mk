# The environment that runs mpc_rtf.py. Needs a C++17 compiler and Python's headers.
#
# The pybind11 bundled with motion-imitation does not compile on Python 3.11. CPPFLAGS comes ahead of the package's own
# include directories, so the pinned headers win. Without a cache, pip cannot reuse a wheel built with other flags.
.venvs/mpc/ready: benchmarks/peers/mpc-requirements.txt
	$(PYTHON) -m venv --clear $(@D)
	$(@D)/bin/python -m pip install --quiet --constraint $< numpy pybind11 setuptools
	CPPFLAGS="$$($(@D)/bin/python -m pybind11 --includes) $$CPPFLAGS" $(@D)/bin/python -m pip install --quiet \
		--no-cache-dir --use-pep517 --no-build-isolation --no-deps --requirement $<
	touch $@
