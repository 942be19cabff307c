"""Pages on a ring, so that no label can cover another, grouped around the pages that gather them."""

import math
from collections import defaultdict
from collections.abc import Mapping, Set
from dataclasses import dataclass
from unicodedata import east_asian_width

_MOST = 240
_PITCH = 14
"""The room that a label needs along the ring."""
_LABEL = 28
_MARGIN = 200
_COLOURS = 6


@dataclass(frozen=True)
class Node:
    path: str
    label: str
    angle: float
    """In degrees, clockwise from the right."""
    colour: int
    is_hub: bool
    links: int


@dataclass(frozen=True)
class LinkMap:
    nodes: list[Node]
    edges: list[tuple[int, int, str]]
    """Two places in `nodes`, and the SVG path between them."""
    radius: int
    reach: int
    groups: list[list[str]]
    """Every linked page, each group led by its hub."""
    alone: list[str]
    """These have no link to draw, and stay off the ring."""
    hidden_index: str
    """The index, where its links are left out since they would bury the rest."""


def draw(links: Mapping[str, Set[str]], titles: Mapping[str, str], index: str | None) -> LinkMap:
    hidden = index if index and len(links[index]) > 40 else ""
    near: dict[str, set[str]] = {path: set() for path in links if path != hidden}
    for path in near:
        for target in links[path] - {hidden}:
            near[path].add(target)
            near[target].add(path)
    groups = _groups(near, titles)
    alone = sorted((path for path in near if not near[path]), key=lambda path: titles[path].casefold())
    drawn = set(sorted(near.keys() - alone, key=lambda path: (-len(near[path]), path))[:_MOST])
    arcs = [arc for group in groups if (arc := [path for path in group if path in drawn])]
    gap = 1 if len(arcs) <= 40 else 0.3
    slots = len(drawn) + gap * len(arcs)
    radius = max(120 + 2 * min(len(drawn), 60), round(slots * _PITCH / math.tau))
    nodes: list[Node] = []
    for number, arc in enumerate(arcs):
        for path in arc:
            angle = round(360 * (len(nodes) + gap * number) / slots - 90 + 180 / slots, 2)
            colour, is_hub = number % _COLOURS + 1, path == arc[0]
            nodes.append(Node(path, _shortened(titles[path]), angle, colour, is_hub, len(near[path])))
    places = {node.path: place for place, node in enumerate(nodes)}
    edges = [
        (place, places[other], _curve(node.angle, nodes[places[other]].angle, radius - 5))
        for place, node in enumerate(nodes)
        for other in sorted(near[node.path])
        if places.get(other, -1) > place
    ]
    return LinkMap(nodes, edges, radius, radius + _MARGIN, groups, alone, hidden)


def _groups(near: Mapping[str, Set[str]], titles: Mapping[str, str]) -> list[list[str]]:
    """The best-linked page that is still free takes its lesser neighbours, or else joins a neighbour."""
    hubs: dict[str, str] = {}
    for path in sorted(near, key=lambda path: (-len(near[path]), path)):
        if near[path] and path not in hubs:
            most = max(3, len(near[path]) // 2)
            free = [other for other in near[path] if other not in hubs and len(near[other]) <= most]
            joined = min((hubs[other] for other in near[path] if other in hubs), default=path)
            hubs |= dict.fromkeys([path, *free], path if len(free) > 1 else joined)
    groups: dict[str, list[str]] = defaultdict(list)
    for path in sorted(hubs, key=lambda path: (hubs[path] != path, titles[path].casefold(), path)):
        groups[hubs[path]].append(path)
    return sorted(groups.values(), key=len, reverse=True)


def _curve(one: float, other: float, radius: int) -> str:
    """Neighbours are joined near the rim, which leaves the middle to the links between groups."""
    apart = abs((one - other + 180) % 360 - 180) / 180
    inner = radius * (0.9 - 0.7 * math.sqrt(apart))
    points = [
        f"{distance * math.cos(math.radians(angle)):.0f} {distance * math.sin(math.radians(angle)):.0f}"
        for angle, distance in ((one, radius), (one, inner), (other, inner), (other, radius))
    ]
    return f"M{points[0]}C{' '.join(points[1:])}"


def _shortened(title: str) -> str:
    width = 0.0
    for place, character in enumerate(title):
        width += 2 if east_asian_width(character) in "WF" else 1.35 if character.isupper() else 1
        if width > _LABEL:
            return f"{title[:place].rstrip()}…"
    return title
