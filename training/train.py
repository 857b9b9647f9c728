"""Trains a five-exit ×2 network on a folder of pictures, and writes it as ONNX.

Run the same command again to resume from the last checkpoint.
"""

import argparse
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from export import export
from network import Network, wanted_detail
from pairs import Pair, clean_pairs, halved, is_drawing, read_pictures
from patches import Patches
from recipes import RECIPES, Recipe
from scoring import psnr_by_exit
from soap import Soap
from video_pairs import video_pairs

WARM_UP_STEPS = 200
STEPS_PER_CHECKPOINT = 2000


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe", choices=RECIPES)
    parser.add_argument("--train", type=Path, required=True, help="a folder of pictures")
    parser.add_argument("--valid", type=Path, required=True, help="other pictures, to score on")
    parser.add_argument("--out", type=Path, required=True, help="the .onnx file to write")
    parser.add_argument("--checkpoint", type=Path, help="default: OUT with the suffix .pt")
    parser.add_argument("--start-from", type=Path, help="another run's checkpoint, to fine-tune")
    parser.add_argument("--steps", type=int, help="default: the recipe's")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--licence", default="unspecified", help="of the weights")
    parser.add_argument("--credits", type=Path, help="a text file that credits the pictures")
    return parser.parse_args()


def make_pairs(recipe: Recipe, folder: Path, seed: int, *, for_scoring: bool) -> list[Pair]:
    pictures = read_pictures(folder)
    if clips := recipe.clips:
        random = np.random.default_rng(seed)
        # Drawings get one clip each: their hard edges would take much of a small network.
        repeated = [
            *pictures,
            *[p for p in pictures if not is_drawing(p)] * (clips.per_picture - 1),
        ]
        return [pair for picture in repeated for pair in video_pairs(picture, clips, random)]
    if for_scoring:
        return [halved(np.asarray(picture)) for picture in pictures]
    return [pair for picture in pictures for pair in clean_pairs(picture)]


def train_step(network: Network, patches: Patches, recipe: Recipe, seed: list[int]) -> None:
    luma, target = patches.batch(recipe.patches_per_step, np.random.default_rng(seed))
    wanted = wanted_detail(luma, target)
    errors = [torch.linalg.vector_norm(detail - wanted, dim=(1, 2, 3)) for detail in network(luma)]
    network.zero_grad()
    recipe.loss(torch.stack(errors) * 255 / wanted[0].numel() ** 0.5).backward()


def save_checkpoint(state: dict[str, Any], path: Path) -> None:
    draft = path.with_suffix(".draft")
    torch.save(state, draft)
    draft.replace(path)


def main() -> None:
    arguments = parse_arguments()
    recipe = RECIPES[arguments.recipe]
    steps = arguments.steps or recipe.steps
    checkpoint = arguments.checkpoint or arguments.out.with_suffix(".pt")
    credits = arguments.credits.read_text() if arguments.credits else ""
    for path in (checkpoint, arguments.out):
        path.parent.mkdir(parents=True, exist_ok=True)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(arguments.seed)

    network = Network()
    optimiser = Soap(network.parameters(), recipe.weight_decay)
    step = 0
    if checkpoint.exists():
        state = torch.load(checkpoint)
        if state["recipe"] != arguments.recipe:
            raise SystemExit(f"{checkpoint} is of the recipe {state['recipe']}; name another file")
        network.load_state_dict(state["network"])
        optimiser.load_state_dict(state["optimiser"])
        step = state["step"]
    elif arguments.start_from:
        network.load_state_dict(torch.load(arguments.start_from)["network"])

    pairs = make_pairs(recipe, arguments.train, arguments.seed, for_scoring=False)
    patches = Patches(pairs, favour_sharp_pairs=not recipe.clips)
    valid = make_pairs(recipe, arguments.valid, 0, for_scoring=True)
    started = time.monotonic()
    while True:
        for _ in range(min(STEPS_PER_CHECKPOINT, steps - step)):
            train_step(network, patches, recipe, [arguments.seed, step])
            schedule = min((step + 1) / WARM_UP_STEPS, 1 - step / steps)
            optimiser.param_groups[0]["lr"] = recipe.learning_rate * schedule
            optimiser.step()
            step += 1
        state = {"network": network.state_dict(), "optimiser": optimiser.state_dict()}
        save_checkpoint({**state, "recipe": arguments.recipe, "step": step}, checkpoint)
        psnr = ", ".join(f"{db:.3f}" for db in psnr_by_exit(network, valid))
        metadata = {
            "psnr_db": psnr,
            "psnr_method": recipe.scored_on,
            "training": f"recipe {arguments.recipe}, {step} steps, seed {arguments.seed}",
            "license": arguments.licence,
            "credits": credits,
        }
        export(network, metadata, arguments.out)
        print(f"step {step}/{steps}, {time.monotonic() - started:.0f} s: {psnr} dB", flush=True)
        if step >= steps:
            return


if __name__ == "__main__":
    main()
