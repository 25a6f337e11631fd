#!/usr/bin/env python3
"""Print the difference of two conversion rates with a 95% interval."""

import math
import sys

if len(sys.argv) != 5:
    sys.exit("usage: lift.py CONTROL_HITS CONTROL_SIZE TREATMENT_HITS TREATMENT_SIZE")

control_hits, control_size, treatment_hits, treatment_size = map(int, sys.argv[1:])
control, treatment = control_hits / control_size, treatment_hits / treatment_size
variance = control * (1 - control) / control_size + treatment * (1 - treatment) / treatment_size
lift, margin = 100 * (treatment - control), 196 * math.sqrt(variance)
print(f"{lift:+.2f} points (95% interval {lift - margin:+.2f} to {lift + margin:+.2f})")
