"""``dogbench list``"""

from dogbench.cli import options


def command(json: options.Json = False) -> None:
    """List the agents, scenes, suites, robots, rules and profiles that ship with dogbench."""
    from dogbench.agents.protocol import SHIPPED, agent_class
    from dogbench.runs import folder, terminal
    from dogbench.task import shipped
    from dogbench.task.profile import load_profile
    from dogbench.task.robot import load_robot
    from dogbench.task.scene import load_scene
    from dogbench.task.suite import load_suite

    def described(name: str) -> str:
        scene = load_scene(name)
        bottles = len(scene.deliveries)
        return f"{scene.description} ({bottles} bottle{'s' * (bottles > 1)}, {scene.time_limit_s:g} s)"

    about = {
        "agents": {name: agent_class(name).__doc__ or "" for name in SHIPPED},
        "scenes": {name: described(name) for name in shipped.names("scenes")},
        "suites": {name: load_suite(name).description for name in shipped.names("suites")},
        "robots": {name: load_robot(name).description for name in shipped.names("robots")},
        "rules": dict.fromkeys(shipped.names("rules"), ""),
        "profiles": {name: load_profile(name).description for name in shipped.names("profiles")},
    }
    if json:
        print(folder.dumps({kind: list(names) for kind, names in about.items()}), end="")
    else:
        rows = [(kind, name, text) for kind, names in about.items() for name, text in names.items()]
        terminal.table(("kind", "name", "description"), rows)
        terminal.say(f"Files to copy and edit are in {shipped.ROOT / 'config'}")
