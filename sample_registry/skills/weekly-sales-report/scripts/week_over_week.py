#!/usr/bin/env python3
"""Turn a CSV of weeks on stdin into a Markdown table of the last two."""

import csv
import sys

weeks = sorted(csv.DictReader(sys.stdin), key=lambda row: row["week"])
if len(weeks) < 2:
    sys.exit("need a header and two weeks of figures")

previous, current = weeks[-2:]
print("| Metric | This week | Last week | Change |\n|---|---|---|---|")
for metric in current:
    if metric == "week":
        continue
    now, before = float(current[metric]), float(previous[metric])
    change = f"{now / before - 1:+.1%}" if before else "n/a"
    print(f"| {metric} | {now:,.1f} | {before:,.1f} | {change} |")
