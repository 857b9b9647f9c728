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
from gradients import add_gradients
from network import Network
from pairs import Pair, clean_pairs, halved, photographs, plain_error, read_pictures
from patches import Patches
from PIL import Image
from recipes import RECIPES, Diet, Recipe
from scoring import psnr_by_exit
from soap import Soap
from symmetry import tie_gradients, tie_weights
from video_pairs import video_pairs

WARM_UP_STEPS = 200
WEIGHT_DECAY = 5e-3
ON_PICTURES = "the validation pictures, halved by bicubic"
ON_CLIPS = "clips of the validation pictures, halved; two in three through H.264"
STEPS_PER_CHECKPOINT = 5000


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe", choices=RECIPES)
    parser.add_argument("--train", type=Path, required=True, help="a folder of pictures")
    parser.add_argument("--valid", type=Path, required=True, help="other pictures, to score on")
    parser.add_argument("--out", type=Path, required=True, help="the .onnx file to write")
    parser.add_argument("--checkpoint", type=Path, help="default: OUT with the suffix .pt")
    parser.add_argument("--start-from", type=Path, help="the checkpoint of the recipe before")
    parser.add_argument("--steps", type=int, help="default: the recipe's")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--licence", default="unspecified", help="of the weights")
    parser.add_argument("--credits", type=Path, help="a text file that credits the pictures")
    return parser.parse_args()


def make_pairs(diet: Diet, pictures: list[Image.Image], random: np.random.Generator) -> list[Pair]:
    if diet.kind == "pictures":
        return [pair for picture in pictures for pair in clean_pairs(picture)]
    lossless, filmed = diet.kind == "lossless clips", pictures * diet.clips_per_picture
    return [pair for picture in filmed for pair in video_pairs(picture, lossless, random)]


def pairs_to_score(recipe: Recipe, pictures: list[Image.Image]) -> list[Pair]:
    if not recipe.on_clips:
        return [halved(np.asarray(picture)) for picture in pictures]
    random = np.random.default_rng(0)
    pairs = [pair for diet in recipe.diets for pair in make_pairs(diet, pictures, random)]
    # A nearly blank frame can gain ten decibels from a trifle, and would swamp the mean.
    return [pair for pair in pairs if plain_error(pair) >= 1] or pairs


def find_gradients(
    network: Network, recipe: Recipe, supplies: list[Patches], random: np.random.Generator
) -> None:
    parts = []
    for diet, patches in zip(recipe.diets, supplies, strict=True):
        small, large, errors = patches.batch(diet.patches_per_step, random)
        weights = torch.tensor(diet.exit_weights) / (errors[:, None] + 0.3) ** diet.evenness
        parts.append((small, large, weights))
    small, large, weights = (torch.cat(tensors) for tensors in zip(*parts, strict=True))
    network.zero_grad()
    for branch, own in zip(network, weights.split([len(b.heads) for b in network], 1), strict=True):
        add_gradients(branch, small, large, own)
        if recipe.tied:
            tie_gradients(branch)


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
    tie_weights(network)
    optimiser = Soap(network.parameters(), WEIGHT_DECAY)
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
    elif recipe.after:
        print(f"warning: this recipe is meant to --start-from a run of {recipe.after}")

    pictures = photographs(read_pictures(arguments.train))
    random = np.random.default_rng(arguments.seed)
    supplies = [Patches(make_pairs(diet, pictures, random)) for diet in recipe.diets]
    valid = pairs_to_score(recipe, read_pictures(arguments.valid))
    started = time.monotonic()
    while True:
        for _ in range(min(STEPS_PER_CHECKPOINT, steps - step)):
            random = np.random.default_rng([arguments.seed, step])
            find_gradients(network, recipe, supplies, random)
            schedule = min((step + 1) / WARM_UP_STEPS, 1 - recipe.decay * step / steps)
            optimiser.param_groups[0]["lr"] = recipe.learning_rate * schedule
            optimiser.step()
            if recipe.tied:
                tie_weights(network)
            step += 1
        state = {"network": network.state_dict(), "optimiser": optimiser.state_dict()}
        save_checkpoint({**state, "recipe": arguments.recipe, "step": step}, checkpoint)
        psnr = ", ".join(f"{db:.3f}" for db in psnr_by_exit(network, valid))
        metadata = {
            "psnr_db": psnr,
            "psnr_method": ON_CLIPS if recipe.on_clips else ON_PICTURES,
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
