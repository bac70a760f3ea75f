"""The reference agent, with every advantage but one: it goes for where the scene's file puts the bottle."""

from dataclasses import replace

from dogbench.agents.reference import Reference
from dogbench.task import shipped
from dogbench.task.scene import load_scene

WRITTEN = {scene.scene_id: scene for scene in map(load_scene, shipped.names("scenes"))}


class Blind(Reference):
    def reset(self, task):
        super().reset(task)
        written, scene = WRITTEN[task.scene.scene_id], task.scene
        # A generated scene has no usual place, so there it is told the table.
        places = [
            scene.objects[scene.source_of(d.bottle)] if written.generate else written.objects[d.bottle]
            for d in scene.deliveries
        ]
        self.guesses = {index: place.position[:2] for index, place in enumerate(places)}

    def act(self, observation):
        observation = replace(observation, values=observation.values.copy())
        for index in list(self.guesses):
            if observation.grip_forces_n[index] > 0 and observation.gripper_m < 0.12:  # it has felt the bottle
                del self.guesses[index]
            else:
                observation.bottle_positions_m[index, :2] = self.guesses[index]
        return super().act(observation)
