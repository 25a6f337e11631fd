"""The colours and shapes that the page and the picture share.

The hues are Okabe and Ito's, which stay apart under the common kinds of colour blindness. Each
comes with a shape of its own, so colour never carries a meaning alone.
"""

from skillmerge.model import Verdict

FONT = '-apple-system, BlinkMacSystemFont, "Segoe UI", Roboto, "Helvetica Neue", Arial, sans-serif'

# Each is (on a light page, on a dark page).
COLOURS = {
    "page": ("#f6f7f9", "#101317"),
    "panel": ("#ffffff", "#181c22"),
    "inset": ("#f1f3f6", "#21262e"),
    "rule": ("#dde1e7", "#2f3640"),
    "text": ("#1b2028", "#e7eaee"),
    "muted": ("#5a6472", "#9ca6b4"),
    "faint": ("#8791a0", "#737e8d"),
    "accent": ("#0066a1", "#6dbef0"),
    "chosen": ("#e7f1f9", "#1a2d3d"),
    "mark": ("#fdeeb3", "#584813"),
    "warning": ("#a03f00", "#ffab70"),
    "blue": ("#0072b2", "#56b4e9"),
    "vermilion": ("#d55e00", "#f07b3a"),
    "green": ("#009e73", "#2fc79b"),
    "purple": ("#bf5f96", "#dd94bd"),
    "orange": ("#c98a00", "#f0c442"),
    "sky": ("#3fa3dc", "#8f9dff"),
    "ink": ("#30363f", "#dfe3e8"),
}

# Cytoscape's name for each shape, with its outline in a box from -10 to 10.
SHAPES = {
    "ellipse": "M-8 0a8 8 0 1 0 16 0a8 8 0 1 0-16 0z",
    "rectangle": "M-7-7h14v14h-14z",
    "diamond": "M0-9.5l9.5 9.5-9.5 9.5-9.5-9.5z",
    "triangle": "M0-8.5l9 16h-18z",
    "hexagon": "M-9 0l4.5-8h9l4.5 8-4.5 8h-9z",
    "star": "M0-9.5l3 6 6.5 1-4.7 4.6 1.1 6.6-5.9-3.1-5.9 3.1 1.1-6.6-4.7-4.6 6.5-1z",
    "vee": "M-9-8l9 5 9-5-9 17z",
}

# (colour, shape)
OWNER_MARKS = tuple(
    zip(("blue", "vermilion", "green", "purple", "orange", "sky", "ink"), SHAPES, strict=True)
)
VERDICT_MARKS = {
    Verdict.DUPLICATE: ("vermilion", "rectangle"),
    Verdict.VARIANT: ("blue", "ellipse"),
    Verdict.RELATED: ("green", "diamond"),
}
VERDICT_MEANINGS = {
    Verdict.DUPLICATE: "one job, written more than once",
    Verdict.VARIANT: "one job, different cases",
    Verdict.RELATED: "different jobs that read alike",
}
