"""The collision graph as a page, a picture or GraphML."""

from skillmerge.report.graph.graphml import graphml
from skillmerge.report.graph.page import html
from skillmerge.report.graph.picture import svg

__all__ = ["graphml", "html", "svg"]
