"""The collision graph as GraphML, for Gephi, yEd, Cytoscape and networkx."""

from io import BytesIO

from skillmerge.merge.survey import Survey
from skillmerge.report.graph import scene
from skillmerge.report.graph.scene import shown


def graphml(survey: Survey) -> str:
    import networkx

    from skillmerge.detect.graph import collision_graph

    registry = survey.registry
    graph = collision_graph(registry.entries, survey.detection)
    seats = scene.atlas(survey, scene.groups(survey), scene.pairs(survey)).seats
    for key, values in graph.nodes(data=True):
        entry = registry.by_id[key]
        values |= {"label": entry.name, "owners": ", ".join(registry.owners_of(entry))}
        values |= {name: shown(text) for name, text in values.items()}
        values |= {"x": float(seats[key].x), "y": float(seats[key].y)}
    # Doubling the backslashes keeps an id that is spelled out apart from one that reads the same.
    if any(shown(key) != key for key in graph):
        graph = networkx.relabel_nodes(graph, lambda key: shown(key.replace("\\", "\\\\")))
    stream = BytesIO()
    networkx.write_graphml_xml(graph, stream, named_key_ids=True)
    return stream.getvalue().decode()
