"""Build for pip, with ``config/`` and ``msg/`` inside the package. colcon uses ``CMakeLists.txt`` instead."""

from setuptools import find_packages, setup

setup(
    packages=[*find_packages("src"), "dogbench.share.config", "dogbench.share.msg"],
    package_dir={"": "src", "dogbench.share.config": "config", "dogbench.share.msg": "msg"},
    package_data={
        "dogbench": ["py.typed"],
        "dogbench.share.config": ["*/*.*", "wire/*/msg/*"],
        "dogbench.share.msg": ["*.msg"],
    },
    include_package_data=False,
)
