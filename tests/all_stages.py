"""Every stage of the package."""

import importlib
import pkgutil

from clothsim.physics import stages
from clothsim.physics.stages.language import MARKED

for found in pkgutil.walk_packages(stages.__path__, f"{stages.__name__}."):
    importlib.import_module(found.name)
STAGES = [stage for stage in MARKED if stage.__module__.startswith("clothsim.")]
