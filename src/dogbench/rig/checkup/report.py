"""All of the doctor's checks, in the order in which their faults are best mended, and how they are shown."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from dogbench.rig.checkup import readiness, streams
from dogbench.rig.checkup.check import Check
from dogbench.rig.checkup.metrics import Metric, metrics
from dogbench.rig.checkup.network import Network, commands, company, views
from dogbench.rig.checkup.settings import Middleware, settings
from dogbench.rig.sampler import Sampler
from dogbench.runs.terminal import line, table

_MEASURED = {"sensors": "by sensors", "referee": "only with a referee", "nothing": "not at all"}


@dataclass(frozen=True)
class Report:
    checks: list[Check]
    metrics: dict[str, Metric]

    @property
    def has_failed(self) -> bool:
        return any(check.verdict == "failed" for check in self.checks)

    def show(self) -> None:
        rows = ((c.name, "FAILED" if c.verdict == "failed" else c.verdict, c.finding) for c in self.checks)
        table(("check", "verdict", "finding"), rows)
        line()
        table(("metric", "measured", "why"), ((name, _MEASURED[m.by], m.why) for name, m in self.metrics.items()))
        line()
        for verdict, label in (("failed", "FAILED"), ("warning", "warning")):
            for check in self.checks:
                if check.verdict == verdict:
                    line(f"{label} {check.name}: {check.advice}")
        counts = Counter(check.verdict for check in self.checks)
        line(f"{counts['ok']} ok, {counts['warning']} with a warning, {counts['failed']} failed")


def examine(
    sample: Sampler,
    network: Network,
    middleware: Middleware,
    inputs: Mapping[str, Collection[str]],
    prefix: str,
    out: Path,
) -> Report:
    """``inputs`` is what each agent needs, and ``prefix`` our nodes' namespace with a slash at each end."""
    profile, episode = sample.profile, sample.episode()
    is_unitree = bool(profile.legs and profile.legs.kind == "unitree")
    has_emulator = any(node.endswith("/emulator") for node in network.nodes)
    checks = [
        *settings(middleware, is_unitree, has_emulator, hears_robot=bool(sample.messages)),
        *streams.topics(sample, network),
        *streams.timing(sample),
        *views(profile, network),
        *commands(profile, network),
        *company(profile, network, prefix),
        *readiness.vitals(sample),
        *readiness.placement(sample, episode),
        *readiness.agents(sample, inputs),
        readiness.disk(sample, out),
    ]
    return Report(checks, metrics(episode))
