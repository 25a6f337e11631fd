#!/usr/bin/env python3
"""Name the rows of a listings CSV that the importer would reject."""

import csv
import re
import sys

RULES = {"sku": r"\S+", "title": r".{3,120}", "price": r"\d+(\.\d\d?)?", "quantity": r"\d+"}

if len(sys.argv) != 2:
    sys.exit("usage: check_listings.py FILE")

with open(sys.argv[1], encoding="utf-8-sig", newline="") as file:
    problems = [
        f"row {number}: bad {column}: {row.get(column)!r}"
        for number, row in enumerate(csv.DictReader(file), start=2)
        for column, pattern in RULES.items()
        if not re.fullmatch(pattern, row.get(column) or "")
    ]

print("\n".join(problems) or "all rows are valid")
sys.exit(1 if problems else 0)
