"""Draws docs/exits.png: a detail of a photograph, halved, and doubled by each exit."""

import tempfile
from pathlib import Path

import api
import numpy as np
from PIL import Image, ImageDraw
from programs import ROOT, SAMPLES, Daemon

DETAIL = (120, 335, 230, 425)
ZOOM = 2
COLUMNS = 4


def main():
    original = Image.open(SAMPLES / "astronaut.png").convert("L")
    small = original.resize((256, 256), Image.Resampling.BICUBIC)
    panels = {
        "input": small.resize(original.size, Image.Resampling.NEAREST),
        "bicubic": small.resize(original.size, Image.Resampling.BICUBIC),
    }
    with tempfile.TemporaryDirectory() as name, Daemon(Path(name)) as daemon:
        for exit in range(1, 6):
            codes = api.upscale(daemon, np.asarray(small), model="clean", exit=exit)
            panels[f"exit {exit}"] = Image.fromarray(codes.astype(np.uint8))
    panels["original"] = original

    width, height = ZOOM * (DETAIL[2] - DETAIL[0]), ZOOM * (DETAIL[3] - DETAIL[1])
    sheet = Image.new("L", (COLUMNS * (width + 4), 2 * (height + 24)), 255)
    for index, (label, picture) in enumerate(panels.items()):
        x, y = index % COLUMNS * (width + 4), index // COLUMNS * (height + 24)
        sheet.paste(picture.crop(DETAIL).resize((width, height), Image.Resampling.NEAREST), (x, y))
        ImageDraw.Draw(sheet).text((x + 2, y + height + 2), label, fill=0, font_size=15)
    sheet.save(ROOT / "docs/exits.png", optimize=True)


if __name__ == "__main__":
    main()
