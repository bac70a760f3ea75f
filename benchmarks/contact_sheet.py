"""Draws docs/scenes.png: every scene, some seconds into an episode of the reference agent."""

from contextlib import closing
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from dogbench.agents.reference import Reference
from dogbench.runner.session import Session
from dogbench.runs.plan import Plan
from dogbench.runs.setups import Setups
from dogbench.sim.bullet import Bullet
from dogbench.sim.optics.picture import picture
from dogbench.task.suite import load_suite

WIDTH, HEIGHT, COLUMNS = 480, 340, 3
SHOWN = [*((part.scene, 1) for part in load_suite("standard").scenes), ("unseen", 2), ("lab", 1)]

sheet = Image.new("RGB", (COLUMNS * WIDTH, -(-len(SHOWN) // COLUMNS) * HEIGHT))
with closing(Bullet()) as backend:
    for number, (scene, seed) in enumerate(SHOWN):
        setup = Setups.of(Plan(scene=scene, robot="go2_piper" if scene == "lab" else "reference")).for_seed(seed)
        session, agent = Session(backend, setup), Reference()
        agent.reset(session.briefing)
        while session.elapsed_s < 4.5:
            session.step(agent.act(session.observation))
        tile = Image.fromarray(picture(session.task, session.simulator.state, WIDTH, HEIGHT, "room"))
        ImageDraw.Draw(tile).text((12, 8), f"{scene}, seed {seed}", "black", ImageFont.load_default(20))
        sheet.paste(tile, (number % COLUMNS * WIDTH, number // COLUMNS * HEIGHT))
sheet.quantize(256, dither=Image.Dither.NONE).save(Path(__file__).parents[1] / "docs" / "scenes.png", optimize=True)
