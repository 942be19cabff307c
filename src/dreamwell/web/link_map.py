"""Pages on a ring, so that no label can cover another, grouped around the pages that gather them."""

import math
from collections import defaultdict
from collections.abc import Mapping, Set
from dataclasses import dataclass
from unicodedata import east_asian_width

_MOST_NODES = 240
_MOST_INDEX_LINKS = 40
_PITCH = 14
"""The room that a label needs along the ring."""
_LABEL_WIDTH = 28
_MARGIN = 200
_COLOURS = 6

_Neighbours = Mapping[str, Set[str]]
"""By path, the pages that link to it or that it links to."""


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
    """Lay out the best-linked pages on a ring. `links` and `titles` are by path."""
    hidden = index if index and len(links[index]) > _MOST_INDEX_LINKS else ""
    neighbours = _neighbours(links, hidden)
    groups = _groups(neighbours, titles)
    alone = [path for path in neighbours if not neighbours[path]]
    drawn = set(_best_linked_first(neighbours)[:_MOST_NODES])
    arcs = []
    for group in groups:
        if arc := [path for path in group if path in drawn]:
            arcs.append(arc)

    # The ring is divided into slots: one for each page, and a gap after each arc.
    gap = 1 if len(arcs) <= 40 else 0.3
    slots = len(drawn) + gap * len(arcs)
    radius = max(120 + 2 * min(len(drawn), 60), round(slots * _PITCH / math.tau))
    nodes: list[Node] = []
    for number, arc in enumerate(arcs):
        for path in arc:
            slot = len(nodes) + gap * number
            node = Node(
                path=path,
                label=_shortened(titles[path]),
                angle=round(360 * slot / slots - 90 + 180 / slots, 2),
                colour=number % _COLOURS + 1,
                is_hub=path == arc[0],
                links=len(neighbours[path]),
            )
            nodes.append(node)
    return LinkMap(
        nodes=nodes,
        edges=_edges(nodes, neighbours, radius - 5),
        radius=radius,
        reach=radius + _MARGIN,
        groups=groups,
        alone=sorted(alone, key=lambda path: titles[path].casefold()),
        hidden_index=hidden,
    )


def _neighbours(links: Mapping[str, Set[str]], hidden: str) -> _Neighbours:
    neighbours: dict[str, set[str]] = {path: set() for path in links if path != hidden}
    for path in neighbours:
        for target in links[path] - {hidden}:
            neighbours[path].add(target)
            neighbours[target].add(path)
    return neighbours


def _best_linked_first(neighbours: _Neighbours) -> list[str]:
    """Return the pages that have any link, those with most first."""
    linked = [path for path in neighbours if neighbours[path]]
    return sorted(linked, key=lambda path: (-len(neighbours[path]), path))


def _groups(neighbours: _Neighbours, titles: Mapping[str, str]) -> list[list[str]]:
    """Return the linked pages in groups, the largest first, each led by its hub.

    The best-linked page that is still free takes its lesser neighbours, or else joins a neighbour's group.
    """
    hubs: dict[str, str] = {}
    for path in _best_linked_first(neighbours):
        if path in hubs:
            continue
        most_links = max(3, len(neighbours[path]) // 2)
        free = [other for other in neighbours[path] if other not in hubs]
        lesser = [other for other in free if len(neighbours[other]) <= most_links]
        hub = path
        if len(lesser) <= 1:
            hub = min((hubs[other] for other in neighbours[path] if other in hubs), default=path)
        for member in (path, *lesser):
            hubs[member] = hub
    groups: dict[str, list[str]] = defaultdict(list)
    for path in sorted(hubs, key=lambda path: (hubs[path] != path, titles[path].casefold(), path)):
        groups[hubs[path]].append(path)
    return sorted(groups.values(), key=len, reverse=True)


def _edges(nodes: list[Node], neighbours: _Neighbours, radius: int) -> list[tuple[int, int, str]]:
    """Return each link between two nodes once."""
    places = {node.path: place for place, node in enumerate(nodes)}
    edges = []
    for place, node in enumerate(nodes):
        for neighbour in sorted(neighbours[node.path]):
            other = places.get(neighbour)
            if other is not None and other > place:
                edges.append((place, other, _curve(node.angle, nodes[other].angle, radius)))
    return edges


def _curve(one: float, other: float, radius: int) -> str:
    """Return the SVG path between two angles.

    Neighbours are joined near the rim, which leaves the middle to the links between groups.
    """
    apart = abs((one - other + 180) % 360 - 180) / 180
    inner = radius * (0.9 - 0.7 * math.sqrt(apart))
    return f"M{_point(one, radius)}C{_point(one, inner)} {_point(other, inner)} {_point(other, radius)}"


def _point(angle: float, distance: float) -> str:
    radians = math.radians(angle)
    return f"{distance * math.cos(radians):.0f} {distance * math.sin(radians):.0f}"


def _shortened(title: str) -> str:
    """Return as much of a title as fits a label."""
    width = 0.0
    for place, character in enumerate(title):
        width += _width(character)
        if width > _LABEL_WIDTH:
            return f"{title[:place].rstrip()}…"
    return title


def _width(character: str) -> float:
    if east_asian_width(character) in ("W", "F"):
        return 2
    return 1.35 if character.isupper() else 1
