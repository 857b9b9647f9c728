"""Draws skin temperature, clock and exit over simulated runs, as SVG."""

from statistics import fmean

WIDTH, LEFT, RIGHT, TOP, PANEL, GAP = 760, 44, 14, 62, 110, 34
COLOURS = {"none": "#9a9a9a", "atm": "#e08a1e", "planner": "#1f66c1"}
SECONDS_A_POINT = 10


def text(x, y, words, anchor="start", colour="#222"):
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{colour}">{words}</text>'


def line(points, colour, style=""):
    path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return f'<polyline points="{path}" fill="none" stroke="{colour}" {style}/>'


def x_of(seconds):
    return LEFT + (WIDTH - LEFT - RIGHT) * seconds / 3600


def means(samples, read):
    for first in range(1, len(samples), SECONDS_A_POINT):
        part = samples[first : first + SECONDS_A_POINT]
        yield fmean(s.time_s for s in part), fmean(map(read, part))


def panel(top, title, ticks, runs, read, mark=None):
    def y_of(value):
        return top + PANEL * (ticks[-1] - value) / (ticks[-1] - ticks[0])

    def level(value):
        return [(x_of(0), y_of(value)), (x_of(3600), y_of(value))]

    yield text(LEFT, top - 9, title)
    for tick in ticks:
        yield line(level(tick), "#e4e4e4")
        yield text(LEFT - 6, y_of(tick) + 4, tick, "end")
    if mark:
        yield line(level(mark), "#c02020", 'stroke-dasharray="5 4"')
        yield text(x_of(3600), top - 9, f"dashed: the OS throttles at {mark} °C", "end", "#c02020")
    for policy, samples in runs.items():
        points = [(x_of(time), y_of(value)) for time, value in means(samples, read)]
        yield line(points, COLOURS[policy], 'stroke-width="1.4"')


def draw(title, runs, limit_c):
    """`runs` maps a policy to an hour of samples."""
    hottest_c = max(s.skin_temp_c for samples in runs.values() for s in samples)
    degrees = range(34, int(hottest_c) + 4, 3)
    panels = [
        ("Skin, °C", degrees, runs, lambda s: s.skin_temp_c, limit_c),
        ("GPU clock, MHz", range(300, 701, 100), runs, lambda s: s.mean_gpu_mhz or s.gpu_mhz),
        ("Exit", range(1, 6), runs, lambda s: s.mean_exit or s.exit),
    ]
    height = TOP + len(panels) * (PANEL + GAP)
    parts = [f'<rect width="{WIDTH}" height="{height}" fill="#fff"/>', text(LEFT, 22, title)]
    for index, policy in enumerate(reversed(runs)):
        parts.append(text(x_of(3600) - 70 * index, 22, f"━ {policy}", "end", COLOURS[policy]))
    for index, arguments in enumerate(panels):
        parts += panel(TOP + index * (PANEL + GAP), *arguments)
    for minute in range(0, 61, 10):
        label, anchor = (minute, "middle") if minute < 60 else ("60 min", "end")
        parts.append(text(x_of(60 * minute), height - GAP + 18, label, anchor))
    size = f'width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}"'
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    )
    return "\n".join([head, *parts, "</svg>\n"])
