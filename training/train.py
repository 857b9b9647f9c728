"""Trains a five-exit ×2 model, and writes it as ONNX.

DATA holds train/ and valid/, of photographs; and for the video recipe, video/train/ and
video/valid/. Run the same command again to go on from the last checkpoints.
"""

import argparse
import ctypes
import dataclasses
from pathlib import Path

import torch
from export import export
from learning import learn
from library import still_library, video_library
from recipes import RECIPES
from scoring import clip_pairs, picture_pairs, psnr_by_exit

ON_PICTURES = "the validation pictures, halved by bicubic"
ON_CLIPS = "the validation clips, halved: the mean of lossless and x264 at CRF 23 and 28"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe", choices=RECIPES)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True, help="the .onnx file to write")
    parser.add_argument("--work", type=Path, help="for clips and checkpoints; default: OUT.work")
    parser.add_argument("--steps", type=int, help="for each branch; default: the recipe's")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--licence", default="unspecified", help="of the weights")
    parser.add_argument("--credits", type=Path, help="a text file that credits the data")
    return parser.parse_args()


def keep_freed_memory() -> None:
    """Or glibc gives each step's tensors back to the kernel, and page faults double its time."""
    trim_threshold, mmap_threshold = -1, -3
    for parameter in (trim_threshold, mmap_threshold):
        ctypes.CDLL(None).mallopt(parameter, 1 << 30)


def main() -> None:
    arguments = parse_arguments()
    recipe, data = RECIPES[arguments.recipe], arguments.data
    credits = arguments.credits.read_text() if arguments.credits else ""
    work = (arguments.work or arguments.out.with_suffix(".work")) / arguments.recipe
    for folder in (work, arguments.out.parent):
        folder.mkdir(parents=True, exist_ok=True)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    keep_freed_memory()

    print(f"making clips in {work}", flush=True)
    if recipe.on_clips:
        valid = clip_pairs(data / "video/valid")
        clips = video_library(work / "clips.npy", data / "train", data / "video/train")
    else:
        valid = picture_pairs(data / "valid")
        clips = still_library(work / "clips.npy", data / "train")

    courses = [dataclasses.replace(c, steps=arguments.steps or c.steps) for c in recipe.branches]
    branches = [
        learn(c, clips, work / f"branch{n}.pt", arguments.seed) for n, c in enumerate(courses, 1)
    ]
    psnr = ", ".join(f"{db:.3f}" for branch in branches for db in psnr_by_exit(branch, valid))
    steps = " + ".join(str(course.steps) for course in courses)
    metadata = {
        "psnr_db": psnr,
        "psnr_method": ON_CLIPS if recipe.on_clips else ON_PICTURES,
        "training": f"recipe {arguments.recipe}, {steps} steps, seed {arguments.seed}",
        "license": arguments.licence,
        "credits": credits,
    }
    export(branches, metadata, arguments.out)
    print(f"{arguments.out}: {psnr} dB")


if __name__ == "__main__":
    main()
