"""The collision graph as a page, a picture or GraphML."""

from skillmerge.report.graph.exports import graphml, svg
from skillmerge.report.graph.page import html

__all__ = ["graphml", "html", "svg"]
