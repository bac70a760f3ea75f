"""``dogbench survey``"""

import shlex
from contextlib import nullcontext
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from dogbench.cli import options
from dogbench.errors import InputError

_CANNOT_BE_DONE = 1


def _vet(out: Path, robot: str) -> int:
    """The files as a launch will read them."""
    from dogbench.rig.setups import rig_setups
    from dogbench.rig.survey.documents import PROFILE_FILE, SCENE_FILE
    from dogbench.runs.terminal import line, say
    from dogbench.task.profile import load_profile

    scene, profile = out / SCENE_FILE, out / PROFILE_FILE
    line(f"Wrote {scene} and {profile}.")
    try:
        rig_setups(load_profile(profile), str(scene), robot, "real").for_seed(0)
    except InputError as error:
        say(f"The files are kept, but the task cannot be done in that room: {error}")
        return _CANNOT_BE_DONE
    words = ["--profile", str(profile), "--scene", str(scene), *(["--robot", robot] if robot else [])]
    line(f"Next: dogbench doctor {shlex.join(words)}")
    return 0


def command(
    profile: options.RigProfile,
    scene: options.Scene,
    out: Annotated[Path, Option(metavar="DIR", help="For scene.yaml and profile.yaml; or a survey's, to go on.")],
    robot: options.RigRobot = "",
    seconds: Annotated[float, Option(metavar="S", help="How long each pose is averaged.")] = 1.0,
) -> int:
    """Measure the room with the tracked bottle, or with a tape, and write its scene and its profile."""
    from dogbench.rig.setups import rig_setups
    from dogbench.rig.survey import documents, steps
    from dogbench.rig.survey.fit import has_tracker
    from dogbench.rig.survey.guide import HELP, Guide
    from dogbench.rig.survey.points import Points
    from dogbench.runs.terminal import line, say
    from dogbench.task.profile import NONE, load_profile

    if not 0.5 <= seconds <= 30:
        raise InputError(f"seconds: must be from 0.5 to 30, got {seconds:g}")
    rig = load_profile(profile)
    setup, by_tape = rig_setups(rig, scene, robot, "real").unvaried, not has_tracker(rig, "bottle")
    if not setup.scene:
        raise InputError("scene: missing; give the scene that the room is laid out after")
    if out.exists() and not out.is_dir():
        raise InputError(f"{out}: is not a folder")
    documents.check_unwritten(out)
    points = Points.resumed(out, f"scene {setup.scene.scene_id!r} by {'tape' if by_tape else rig.topics['bottle']}")
    tracker: Any = nullcontext((None, False))
    if not by_tape:
        from dogbench.ros.processes import require_ros

        require_ros()
        tracker = import_module("dogbench.ros.surveyor").tracking(setup, seconds)
    kept = f"the points taken are in {out}, and the same command goes on from them"
    with tracker as (read, tracks_dog):
        points.save(out)  # a folder that cannot be written shows before any work is done
        has_odometry = rig.sensors.get("odometry", NONE) != NONE
        plan = steps.tape_steps(setup.scene) if by_tape else steps.tracked_steps(setup.scene, tracks_dog, has_odometry)
        for text in (*steps.briefing(setup.scene, by_tape), HELP):
            line(text)
        try:
            found = Guide(plan, points, out, read).run(setup)
        except EOFError:
            raise InputError(f"the survey is not finished; {kept}") from None
        except KeyboardInterrupt:
            say(f"Interrupted; {kept}")
            raise
    written = {
        documents.SCENE_FILE: documents.scene_document(setup.scene, found.room),
        documents.PROFILE_FILE: documents.profile_document(profile, rig, found),
    }
    documents.write(out, written)
    return _vet(out, robot)
