#!/usr/bin/env python3
"""Read JSON log lines on stdin and print the ten commonest errors."""

import json
import re
import sys
from collections import Counter

counts: Counter[str] = Counter()
for line in sys.stdin:
    try:
        entry = json.loads(line)
    except json.JSONDecodeError:
        counts["(not JSON)"] += 1
        continue
    if entry.get("level") == "error":
        # Ids and durations would make every message unique.
        counts[re.sub(r"\d+", "N", entry.get("msg", ""))] += 1

for message, count in counts.most_common(10):
    print(f"{count:6}  {message}")
