"""The graph as one HTML file that works offline."""

import hashlib
from base64 import b64encode

from skillmerge.merge.survey import Survey
from skillmerge.report.graph.page_data import page_data
from skillmerge.report.graph.templates import asset, fill

_LIBRARY = "vendor/cytoscape-3.35.1.min.js"
_STYLES = ("frame", "list", "detail")
_SCRIPTS = ("model", "elements", "drawing", "canvas", "list", "detail", "controls", "start")


def html(survey: Survey) -> str:
    style = fill("colours.css") + "".join(asset(f"assets/{name}.css") for name in _STYLES)
    library = asset(_LIBRARY)
    script = "".join(asset(f"assets/{name}.js") for name in _SCRIPTS)
    # Only these very bytes may run, and nothing may be fetched.
    policy = (
        f"default-src 'none'; script-src {_digest(library)} {_digest(script)}; "
        f"style-src {_digest(style)}; base-uri 'none'; form-action 'none'"
    )
    data = page_data(survey)
    return fill("page.html", policy=policy, style=style, library=library, script=script, data=data)


def _digest(source: str) -> str:
    return f"'sha256-{b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
