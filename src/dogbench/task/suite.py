"""The suite file: a versioned list of scenes and seeds."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, model_validator

from dogbench.task import files, shipped
from dogbench.task.conditions import Ranges
from dogbench.task.files import FieldError, Model
from dogbench.task.ranges import Variation
from dogbench.task.scene import Scene

MAX_EPISODES = 100_000
Seed = Annotated[int, Field(ge=0, le=2**52)]
Count = Annotated[int, Field(ge=1, le=MAX_EPISODES)]


class Part(Model):
    """What it leaves out comes from the suite. ``name`` stands for the scene's own in results."""

    scene: str
    name: str | None = None
    seed: Seed | None = None
    episodes: Count | None = None
    variation: Variation | None = None
    conditions: Ranges = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _bare_name(cls, data: Any) -> Any:
        return {"scene": data} if isinstance(data, str) else data


class Suite(Model):
    """Only the keys that a ``variation`` names replace the scene's."""

    name: str
    version: Annotated[int, Field(ge=1)]
    description: str = ""
    seed: Seed = 0
    episodes: Count
    variation: Variation | None = None
    conditions: Ranges = Field(default_factory=dict)
    scenes: Annotated[tuple[Part, ...], Field(min_length=1, max_length=1000)]

    @model_validator(mode="after")
    def _is_not_too_long(self) -> "Suite":
        if (total := sum(part.episodes or self.episodes for part in self.scenes)) > MAX_EPISODES:
            raise FieldError("episodes", f"{total:,} in all, more than the limit of {MAX_EPISODES:,}")
        return self

    def varied(self, part: Part, scene: Scene) -> Scene:
        """That part's scene, with the suite's variation and the part's over its own."""
        variation = scene.variation
        for given in filter(None, (self.variation, part.variation)):
            changes: dict[str, Any] = {key: getattr(given, key) for key in given.model_fields_set}
            variation = variation.model_copy(update=changes | {"objects": variation.objects | given.objects})
        variation.check_against(scene.objects)
        return scene.model_copy(update={"variation": variation})


def load_suite(name_or_path: str | Path) -> Suite:
    """Its scene files are found from its own folder."""
    suite, home = files.load(Suite, "suites", name_or_path), shipped.locate("suites", name_or_path).parent

    def placed(part: Part) -> Part:
        if part.scene in shipped.names("scenes"):
            return part.model_copy(update={"name": part.name or part.scene})
        is_a_file = Path(part.scene).suffix or (home / part.scene).is_file()
        return part.model_copy(update={"scene": str(home / Path(part.scene).expanduser())}) if is_a_file else part

    return suite.model_copy(update={"scenes": tuple(map(placed, suite.scenes))})
