"""The collision graph."""

from collections.abc import Sequence

import networkx

from skillmerge.model import Detection, Entry

# Weaker pairs outside a cluster are only each other's nearest, and would bury the picture.
EDGE_FLOOR = 0.3


def collision_graph(entries: Sequence[Entry], detection: Detection) -> networkx.Graph:
    """A node for each entry, by id, and an edge for each pair that collides.

    Nodes have `name` and `description`, edges `weight` (the score). Both have the `cluster` id
    and `verdict` of their best-ranked cluster, or empty strings.
    """
    graph = networkx.Graph()
    alone = {"cluster": "", "verdict": ""}
    for entry in sorted(entries, key=lambda entry: entry.id):
        graph.add_node(entry.id, name=entry.name, description=entry.description, **alone)
    for pair in detection.pairs:
        if pair.score >= EDGE_FLOOR:
            graph.add_edge(pair.a, pair.b, weight=pair.score, **alone)
    for cluster in reversed(detection.clusters):
        labels = {"cluster": cluster.id, "verdict": cluster.verdict.value}
        graph.add_nodes_from(cluster.members, **labels)
        for pair in cluster.pairs:
            graph.add_edge(pair.a, pair.b, weight=pair.score, **labels)
    return graph
